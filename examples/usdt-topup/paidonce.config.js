import { findPayments } from "./gateway.js";

/** @returns {import("paidonce").SourceOptions} */
const createSource = (merchant, secret) => ({
  provider: "uugate",
  merchant,
  secrets: [secret],
  // Unconfirmed: check these against a first real callback. Recovery needs the time of payment.
  paidStatuses: ["completed"],
  unpaidStatuses: ["confirming"],
  fields: { paidAt: "paidAt" },
  lookup: (query, { signal }) => findPayments(merchant, query, signal),
});

/** @type {import("paidonce").Options} */
export default {
  database: process.env.DATABASE_URL,
  apiKeys: { ops: { key: process.env.PAIDONCE_KEY } },
  sources: {
    north: createSource("north", process.env.NORTH_CALLBACK_SECRET),
    south: createSource("south", process.env.SOUTH_CALLBACK_SECRET),
  },
};
