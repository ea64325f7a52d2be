import { findPayments } from "./gateway.js";

/** @returns {import("paidonce").SourceOptions} */
const uugate = (merchant, secret) => ({
  provider: "uugate",
  merchant,
  secrets: [secret],
  // Unconfirmed: check these against a first real callback. Recovery needs the time of payment.
  paidStatuses: ["completed"],
  unpaidStatuses: ["confirming"],
  fields: { paidAt: "paidAt" },
  lookup: (question, { signal }) => findPayments(merchant, question, signal),
});

/** @type {import("paidonce").Options} */
export default {
  database: process.env.DATABASE_URL,
  apiKeys: { ops: { key: process.env.PAIDONCE_KEY } },
  sources: {
    north: uugate("north", process.env.NORTH_CALLBACK_SECRET),
    south: uugate("south", process.env.SOUTH_CALLBACK_SECRET),
  },
};
