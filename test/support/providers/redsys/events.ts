import { createHash } from "node:crypto";
import { redsys } from "../../../../src/providers/redsys/index.js";
import { computeSignature, type Version } from "../../../../src/providers/redsys/verify.js";
import { createAdapter as adaptAny } from "../adapter.js";

export const deriveSecret = (name: string) => createHash("sha256").update(name).digest("base64").slice(0, 32);
export const SECRET = deriveSecret("terminal");

export const createRedsysAdapter = (options = {}) => adaptAny(redsys, { secrets: [SECRET], ...options });

export const PAID = {
  Ds_Date: "03%2F11%2F2027",
  Ds_Hour: "09%3A30",
  Ds_Amount: "2599",
  Ds_Currency: "978",
  Ds_Order: "1042AB7",
  Ds_MerchantCode: "999008881",
  Ds_Terminal: "001",
  Ds_Response: "0000",
  Ds_TransactionType: "0",
  Ds_AuthorisationCode: "481516",
};

export const createRawRequest = (body: string) => ({
  headers: { "content-type": "application/x-www-form-urlencoded" },
  query: "",
  body: Buffer.from(body),
});

export const createFormRequest = (Ds_SignatureVersion: string, Ds_MerchantParameters: string, Ds_Signature: string) =>
  createRawRequest(String(new URLSearchParams({ Ds_SignatureVersion, Ds_MerchantParameters, Ds_Signature })));

export const getFormFields = ({ body }: { body: Buffer }) => Object.fromEntries(new URLSearchParams(String(body)));

export function createNotification(
  changes: Record<string, unknown> = {},
  secret = SECRET,
  version: Version = "HMAC_SHA256_V1",
) {
  const data = { ...PAID, ...changes };
  const parameters = Buffer.from(JSON.stringify(data)).toString("base64");
  return createFormRequest(
    version,
    parameters,
    computeSignature(version, secret, data.Ds_Order, parameters).toString("base64url"),
  );
}
