// The configuration of the processes under test. Every handler, `verify` and `findOrder` calls the test's mock shop.
import { NotDone } from "../../../dist/index.js";
import { insertLicence } from "./sql.ts";

const setup = JSON.parse(process.env.TEST_SETUP);
const { databaseOptions, shopUrl, sources, apiKey, clockOffsetMs = 0, timerSpeedup = 1 } = setup;

async function callShop(path, body) {
  const response = await fetch(`${shopUrl}/${path}`, { method: "POST", body: JSON.stringify(body) });
  if (response.status === 503) throw new NotDone();
  return response.json();
}

function createDestinationEntry(name, guarantee, options) {
  async function handler({ key, order, payment, tx }) {
    if (tx) await insertLicence(tx, databaseOptions, payment.id);
    return (await callShop(name, { key, order: order.reference })).result;
  }
  return [name, { guarantee, handler, timeout: "5m", ...options }];
}

export default {
  ...databaseOptions,
  listen: "127.0.0.1:0",
  apiKeys: { ops: { key: apiKey } },
  sources,
  destinations: Object.fromEntries([
    createDestinationEntry("transactional", "transactional"),
    createDestinationEntry("idempotent", "idempotent"),
    createDestinationEntry("verify", "verify", { verify: ({ key }) => callShop("status", { key }) }),
    createDestinationEntry("manual", "manual"),
    createDestinationEntry("single", "manual", { concurrency: 1 }),
  ]),
  findOrder: ({ reference }) => callShop("findOrder", { reference }),
  // With `clockOffsetMs`, the leases of a killed process have already expired, so no test waits for them.
  clock: {
    now: () => Date.now() + clockOffsetMs,
    after(delayMs, callback) {
      const timer = setTimeout(callback, delayMs / timerSpeedup);
      return () => clearTimeout(timer);
    },
  },
};
