import { z } from "zod";

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const DURATION_PATTERN = /^([1-9]\d{0,5})(ms|s|m|h|d)$/;
const HELP = 'must be a duration such as "10s", "5m" or "3d"';

/** Parses "10s", "5m" or "3d" as milliseconds. */
export const durationSchema = z
  .string(HELP)
  .regex(DURATION_PATTERN, HELP)
  .transform((text) => Number.parseInt(text, 10) * (UNIT_MS[text.replace(/^\d+/, "")] as number));
