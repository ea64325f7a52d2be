export { type MadeUpPayment, type SignedWebhook, signWebhook } from "./signer.js";
