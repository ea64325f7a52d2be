import { ALL_MERCHANTS } from "../../domain/destinations/state.js";
import type { DestinationState, OpenCircuit } from "../../domain/model/destination.js";

export const DESTINATION_STATUSES = ["active", "paused", "circuit_open"] as const;

export interface DestinationStatus {
  status: (typeof DESTINATION_STATUSES)[number];
  /** The pause in force. One for all merchants takes precedence. */
  pause?: { since: number; merchant?: string };
  circuit?: OpenCircuit;
}

/** The status of destination `name` for the tasks of `merchant`, or for all tasks. */
export function getDestinationStatus(
  states: readonly DestinationState[],
  name: string,
  merchant?: string,
): DestinationStatus {
  const shared = states.find((state) => state.name === name && state.merchant === ALL_MERCHANTS);
  const own = states.find((state) => state.name === name && state.merchant === merchant);
  const circuit = shared?.circuit?.open;
  if (typeof shared?.pausedAt === "number") return { status: "paused", pause: { since: shared.pausedAt }, circuit };
  if (typeof own?.pausedAt === "number") return { status: "paused", pause: { since: own.pausedAt, merchant }, circuit };
  return { status: circuit ? "circuit_open" : "active", circuit };
}

export function formatResumeCommand(name: string, merchant?: string): string {
  return `\`paidonce destinations resume ${name}${merchant === undefined ? "" : ` --merchant ${merchant}`}\``;
}
