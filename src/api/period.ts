import { createFieldError } from "../validation/parse-input.js";
import { timeSchema } from "../validation/values.js";

export interface Period {
  /** `from` is inclusive and `to` is exclusive. By default the period is unbounded. */
  from?: string | Date;
  to?: string | Date;
}

export const PERIOD_FIELDS = { from: timeSchema.optional(), to: timeSchema.optional() };

export function validatePeriod<Query extends { from?: number; to?: number }>(query: Query): Query {
  if ((query.to ?? Infinity) > (query.from ?? -Infinity)) return query;
  throw createFieldError("invalid", ["to"], "must be after from");
}
