import type { z } from "zod";
import type { Application } from "../app/application.js";
import type { Destination } from "../config/destinations.js";
import { type PauseRequest, pauseDestination } from "../domain/destinations/pause.js";
import { ALL_MERCHANTS } from "../domain/destinations/state.js";
import type { DestinationState } from "../domain/model/destination.js";
import type { AppContext } from "../engine/context.js";
import { resumeDeliveries } from "../features/delivery/resume.js";
import { getDestinationStatus } from "../features/delivery/status.js";
import { countBacklog, findDestinationStates } from "../store/queries/destinations.js";
import type { Page } from "../store/queries/pages.js";
import { toIsoTime } from "../util/time.js";
import { type OperatorOptions, parseOperator } from "./operator.js";
import type { destinationSchema } from "./schemas/status.js";
import { createNotFoundError, resolveMerchant, type Scope } from "./scope.js";

export type DestinationView = z.output<typeof destinationSchema>;
export type PauseOptions = OperatorOptions;

/** With `merchant`, each method applies to the tasks of that merchant. Without it, to those of all merchants. */
export interface DestinationsApi {
  /** Every destination, in the order of the configuration, on one page. */
  list(scope?: Scope): Promise<Page<DestinationView>>;
  /** Once it resolves, no replica claims a task of the destination. Attempts that are already claimed finish. */
  pause(name: string, options?: PauseOptions): Promise<DestinationView>;
  /** Ends the pause, closes the circuit, and makes the pending tasks due now. */
  resume(name: string, options?: PauseOptions): Promise<DestinationView>;
}

export function createDestinationsApi(application: Application): DestinationsApi {
  async function applyRequest(
    name: string,
    options: PauseOptions,
    apply: (context: AppContext, request: PauseRequest) => Promise<void>,
  ): Promise<DestinationView> {
    const operator = parseOperator(options, options.note);
    const context = await application.open();
    const merchant = getMerchant(context, options);
    const destination = context.settings.destinations.get(name);
    if (!destination || !servesMerchant(destination, merchant)) throw createNotFoundError("destination", name);
    const onlyMerchant = merchant ?? destination.merchant;
    const auditedMerchants = onlyMerchant === undefined ? context.settings.merchants : [onlyMerchant];
    await apply(context, { destination, merchant, auditedMerchants, operator });
    return serializeDestination(context, destination, await findDestinationStates(context.store, merchant), merchant);
  }

  return {
    async list(scope = {}) {
      const context = await application.open();
      return { data: await listDestinations(context, getMerchant(context, scope)), next: null };
    },
    pause: (name, options = {}) =>
      applyRequest(name, options, (context, request) => context.execute(pauseDestination(request))),
    resume: (name, options = {}) => applyRequest(name, options, resumeDeliveries),
  };
}

export async function listDestinations(context: AppContext, merchant: string | undefined): Promise<DestinationView[]> {
  const states = await findDestinationStates(context.store, merchant);
  const views: DestinationView[] = [];
  for (const destination of context.settings.destinations.values())
    if (servesMerchant(destination, merchant))
      views.push(await serializeDestination(context, destination, states, merchant));
  return views;
}

function getMerchant({ config }: AppContext, scope: Scope): string | undefined {
  return scope.merchant === undefined ? undefined : resolveMerchant(config, scope);
}

function servesMerchant(destination: Destination, merchant: string | undefined): boolean {
  return merchant === undefined || (destination.merchant ?? merchant) === merchant;
}

async function serializeDestination(
  { store }: AppContext,
  { name, merchant: owner, guarantee, types }: Destination,
  states: readonly DestinationState[],
  merchant: string | undefined,
): Promise<DestinationView> {
  const { status, pause, circuit } = getDestinationStatus(states, name, merchant ?? owner);
  const { count, oldestAt } = await countBacklog(store, name, merchant);
  const pauses = states.filter((state) => state.name === name && state.pausedAt !== null);
  return {
    name,
    merchant: owner ?? null,
    guarantee,
    types: [...types],
    status,
    pausedAt: toIsoTime(pause?.since),
    pausedMerchants: pauses.map((state) => state.merchant).filter((paused) => paused !== ALL_MERCHANTS),
    circuitOpenedAt: toIsoTime(circuit?.since),
    nextProbeAt: toIsoTime(circuit?.probeAt),
    backlog: { count, oldestAt: toIsoTime(oldestAt) },
  };
}
