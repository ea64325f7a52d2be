// One serverless invocation: a webhook or the cron route. No code runs after its response.
import { writeSync } from "node:fs";
import { createPaidOnce } from "../../../dist/index.js";
import options from "./config.ts";

const { order, webhook } = JSON.parse(process.env.TEST_SETUP);
const paidonce = createPaidOnce(options);

if (webhook) {
  await paidonce.orders.put(order.reference, order.terms);
  const { status } = await paidonce.webhook("shop")(new Request("http://localhost/", { method: "POST", ...webhook }));
  writeSync(1, `status ${status}\n`);
} else {
  await paidonce.runDue();
}
process.kill(process.pid, "SIGKILL");
