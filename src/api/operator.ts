import { z } from "zod";
import type { Operator } from "../domain/audit/audit.js";
import { type Command, toDryRun } from "../domain/unit-of-work/command.js";
import { parseInput } from "../validation/parse-input.js";
import type { ActorScope } from "./scope.js";

export const noteSchema = z.string().max(2000, "must have at most 2000 characters").default("");

export interface OperatorOptions extends ActorScope {
  /** For the audit trail. */
  note?: string;
}

export interface PreviewOptions extends ActorScope {
  /** Returns the changes without writing them. */
  preview?: boolean;
}

export function parseOperator({ actor = "library" }: ActorScope, note: string | undefined): Operator {
  return { actor, note: parseInput(noteSchema, note, ["note"]) };
}

export function applyPreview<Result>(command: Command<Result>, { preview }: PreviewOptions): Command<Result> {
  return preview ? toDryRun(command) : command;
}
