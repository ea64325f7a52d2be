// What the documented programs import as "paidonce": the built package, with the test's database and no log.
import { createPaidOnce as createOriginal } from "../../../dist/index.js";

export * from "../../../dist/index.js";

const databaseOptions = JSON.parse(process.env.DATABASE_OPTIONS);

/** Every instance that was created, oldest first. */
export const instances = [];

/** Makes the unqualified table names of a PostgreSQL transactional handler resolve in the test's schema. */
function setSearchPath(destination) {
  if (!databaseOptions.schema || destination.guarantee !== "transactional") return destination;
  async function handler(delivery) {
    await delivery.tx.query(`SET LOCAL search_path = ${databaseOptions.schema}`);
    return destination.handler(delivery);
  }
  return { ...destination, handler };
}

export function createPaidOnce(options) {
  const destinations = { default: setSearchPath(options.destinations.default) };
  instances.push(createOriginal({ ...options, ...databaseOptions, destinations, log: "silent" }));
  return instances.at(-1);
}
