import { randomUUID } from "node:crypto";
import { z } from "zod";
import { claimFindOrder, type FindOrderResult, finishFindOrder } from "../../domain/jobs/find-order.js";
import { LOOKUP_TIMEOUT_MS } from "../../domain/jobs/lease.js";
import type { Payment } from "../../domain/model/rows.js";
import { toMessagePayment } from "../../domain/tasks/message.js";
import type { AppContext } from "../../engine/context.js";
import type { JobHandler } from "../../engine/jobs/worker-pool.js";
import { withDeadline } from "../../util/deadline.js";
import { parseJson } from "../../util/json.js";
import { getErrorMessage } from "../../util/log.js";
import { postSigned } from "../../util/signed-post.js";
import { parseInput } from "../../validation/parse-input.js";
import { parseOrderInput } from "../../validation/terms.js";
import { referenceSchema } from "../../validation/values.js";
import { MAX_BODY_BYTES } from "../webhooks/receive.js";

const REQUEST_LIMITS = { timeoutMs: LOOKUP_TIMEOUT_MS, maxBytes: MAX_BODY_BYTES };

const resultSchema = z
  .object({ reference: referenceSchema, terms: z.unknown() }, "must be { reference, terms } or null")
  .nullable();

/** Calls `findOrder` for each payment that matches no stored order: after the acknowledgement, outside any transaction. */
export function createFindOrderHandler(context: AppContext, source: string): JobHandler<Payment> {
  const { findOrder, clock, http } = context.settings;

  async function callFindOrder(payment: Payment): Promise<unknown> {
    const query = { ...toMessagePayment(payment), merchant: payment.merchant, providerKeys: payment.providerKeys };
    if (!findOrder) return null;
    if (typeof findOrder === "function")
      return withDeadline(clock, LOOKUP_TIMEOUT_MS, (deadline) => findOrder(query, deadline));
    const post = { id: `ask_${randomUUID()}`, body: JSON.stringify(query), now: clock.now() };
    const response = await postSigned(http, findOrder, { ...post, ...REQUEST_LIMITS });
    // A 404 may be a wrong URL, so only a 200 with `null` means "no such order".
    if (response.status !== 200) throw new Error(`it answered ${response.status}`);
    return parseJson(response.body);
  }

  function parseResult(value: unknown): FindOrderResult {
    try {
      const order = parseInput(resultSchema, value ?? null);
      return { order: order && { reference: order.reference, ...parseOrderInput(order.terms, ["terms"]) } };
    } catch (error) {
      return { failure: `findOrder's answer was refused. ${getErrorMessage(error)}`, final: true };
    }
  }

  return {
    concurrency: 32,
    claim: ({ key }) => context.execute(claimFindOrder(source, key), { background: true }),
    async run(payment) {
      const result = await callFindOrder(payment).then(parseResult, (error: unknown): FindOrderResult => {
        context.log.warn({ source, payment: payment.id }, "findOrder failed");
        return { failure: `findOrder failed: ${getErrorMessage(error)}` };
      });
      const command = { ...finishFindOrder(payment, result), trace: payment.details.asking?.trace };
      await context.execute(command, { background: true });
    },
  };
}
