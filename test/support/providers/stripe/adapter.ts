import type { ParsedEvent } from "../../../../src/providers/provider.js";
import { stripe } from "../../../../src/providers/stripe/index.js";
import { START_TIME } from "../../clock.js";
import { createAdapter, createSkippingClock } from "../adapter.js";
import { SECRET } from "./objects.js";

export { DAY_MS as DAY, START_TIME as NOW } from "../../clock.js";

export const createStripeAdapter = (source = {}, tools = {}) =>
  createAdapter(stripe, { secrets: [SECRET], ...source }, { clock: createSkippingClock(START_TIME), ...tools });

export const readEvent = (event: object, source = {}): ParsedEvent =>
  createStripeAdapter(source).read({ body: Buffer.from(JSON.stringify(event)) });
