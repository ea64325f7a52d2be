// The configuration of the servers under test.
import { insertLicence } from "../support/processes/sql.ts";
import { API_KEY, DESTINATION_TIMEOUT_MS, OFFERS, PROVIDER_SECRET, TERMS, WALLET } from "./purchases.ts";

const { databaseOptions, shopUrl } = JSON.parse(process.env.TEST_SETUP);
const secret = `whsec_${Buffer.from("a made-up signing key for the shop").toString("base64")}`;
const timeout = `${DESTINATION_TIMEOUT_MS / 1000}s`;
const createHttpDestination = (guarantee) => ({ guarantee, url: `${shopUrl}/${guarantee}`, secret, timeout });

function createOfferEntry(name, index) {
  const fulfilment = name === "credit" ? { credit: { wallet: WALLET } } : { destinations: [name] };
  return [name, { source: "shop", providerKey: String(index + 1), ...TERMS, ...fulfilment }];
}

export default {
  ...databaseOptions,
  listen: "127.0.0.1:0",
  apiKeys: { app: { key: API_KEY } },
  sources: { shop: { provider: "payrequest", secrets: [PROVIDER_SECRET] } },
  destinations: {
    idempotent: createHttpDestination("idempotent"),
    verify: { ...createHttpDestination("verify"), verifyUrl: `${shopUrl}/verification` },
    manual: createHttpDestination("manual"),
    transactional: {
      guarantee: "transactional",
      timeout,
      handler: async ({ payment, tx }) => void (await insertLicence(tx, databaseOptions, payment.id)),
    },
  },
  offers: Object.fromEntries(OFFERS.map(createOfferEntry)),
};
