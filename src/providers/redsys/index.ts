import { randomBytes } from "node:crypto";
import { z } from "zod";
import type { Mode } from "../../domain/model/fact.js";
import { InvalidOptionError, type Provider } from "../provider.js";
import { readEvent } from "./read.js";
import { signSample } from "./sign.js";
import { SHA512_KEY_LENGTH, VERSIONS, type Version, verifyRequest } from "./verify.js";

// The start of the test secret that Redsys publishes. The SHA-512 versions use no more of it than this.
const PUBLIC_SECRET_PREFIX = "sq7HjrUOBfKmC576";
const TERMINAL_HELP = "must be the terminal's number, such as 1";

const optionsSchema = z.object({
  terminal: z
    .union([z.int(), z.string().regex(/^\d+$/).transform(Number)], TERMINAL_HELP)
    .pipe(z.number().min(0, TERMINAL_HELP).max(999, TERMINAL_HELP))
    .optional(),
  reference: z.enum(["Ds_Order", "Ds_MerchantData"]).default("Ds_Order"),
  signatureVersions: z
    .array(z.enum(VERSIONS))
    .min(1)
    .default([...VERSIONS]),
});

export const redsys: Provider<typeof optionsSchema> = {
  name: "redsys",
  title: "Redsys",
  options: optionsSchema,
  secretHelp: "Copy the terminal's signing key (clave de firma) from the Redsys administration portal.",
  account: "optional",
  trialValue: () => randomBytes(24).toString("base64"),
  starter: [
    'secrets: ["${REDSYS_SECRET}"]',
    '# account: "999008881"   # your merchant code (FUC)',
    "# terminal: 1",
    "# reference: Ds_MerchantData   # by default the reference is Ds_Order",
  ],
  adapt(source, { clock }) {
    const { secrets, signatureVersions } = source;
    for (const [index, secret] of secrets.entries()) {
      const problem = getSecretProblem(secret, source.mode, signatureVersions);
      if (problem) throw new InvalidOptionError(["secrets", index], problem);
    }
    if (source.account !== undefined && !/^\d+$/.test(source.account)) {
      const message = "must be the merchant code (FUC), in digits. The terminal goes in `terminal`.";
      throw new InvalidOptionError(["account"], message);
    }
    if (source.terminal !== undefined && source.account === undefined)
      throw new InvalidOptionError(["account"], "is needed with `terminal`. Set it to the merchant code (FUC).");
    return {
      verify: (request) => verifyRequest(request, secrets, signatureVersions),
      read: (event) => readEvent(event, source, clock.now()),
      sign: (sample) => signSample(sample, source, secrets[0] as string, signatureVersions[0] as Version),
    };
  },
};

function getSecretProblem(secret: string, mode: Mode, versions: readonly Version[]): string | undefined {
  if (mode === "live" && secret.startsWith(PUBLIC_SECRET_PREFIX))
    return "is Redsys's public test key, with which anyone can sign. Use the live key, or set `mode: test`.";
  if (secret.length < SHA512_KEY_LENGTH || !/^[\x21-\x7e]+$/.test(secret))
    return `must be the terminal's signing key: at least ${SHA512_KEY_LENGTH} characters, with no spaces.`;
  if (!versions.includes("HMAC_SHA256_V1") || /^[A-Za-z0-9+/]{32}$/.test(secret)) return undefined;
  return "must be 32 Base64 characters for HMAC_SHA256_V1. Copy the whole key or, if the terminal has a SHA-512 key, set `signatureVersions: [HMAC_SHA512_V2]`.";
}
