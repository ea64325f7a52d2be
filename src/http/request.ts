import type { IncomingMessage, ServerResponse } from "node:http";
import type { Context } from "hono";
import { readNodeBody, readWebBody } from "./body.js";

/** The bindings are set only for a request through `nodeHandler`. */
export type HonoEnv = { Bindings: { incoming?: IncomingMessage; outgoing?: ServerResponse } };

/** Enforces the limits on a body's size and read time. */
export function readBody({ env, req }: Pick<Context<HonoEnv>, "env" | "req">): Promise<Buffer> {
  return env.incoming ? readNodeBody(env.incoming) : readWebBody(req.raw);
}
