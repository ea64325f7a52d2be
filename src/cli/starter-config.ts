import { randomBytes } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseEnv } from "node:util";
import { PROVIDERS, type Provider } from "../api/index.js";
import { createFieldError } from "../validation/parse-input.js";
import { printLines } from "./output.js";

export const DEFAULT_PROVIDER = "payrequest";

const renderStarterConfig = (
  provider: Provider,
): string => `# \${NAME} is read from the environment, or from the .env beside this file.

database: ./paidonce.db   # or postgres://user:password@host/database
listen: 127.0.0.1:8787

apiKeys:
  ops: { key: "\${PAIDONCE_KEY}" }   # for the API and the console. role: admin (default), app or viewer

# One source for each provider account. This one takes its webhooks at /webhooks/shop.
sources:
  shop:
    provider: ${provider.name}
    # To go live: remove \`mode\`, put your own values in .env, and point \`database\` at a new
    # file, so that test payments never mix with real ones.
    # ${provider.secretHelp}
    mode: test
${provider.starter.map((line) => `    ${line}`).join("\n")}

# Where paid orders go.
destinations:
  default:
    log: true   # only writes "delivered" in the log. Replace it with your shop:
    # url: https://shop.example/fulfil
    # secret: "\${FULFIL_SECRET}"
    # guarantee: idempotent   # only if the shop ignores a key that it has seen before

# Each payment on an offer makes its own order. Other orders are registered with PUT /v1/orders/{reference}.
offers:
  pro-licence: { source: shop, providerKey: "42", amount: "29.00", currency: EUR }
`;

/** Writes a configuration and its secrets. Never overwrites an existing file or variable. */
export function writeStarterConfig(path: string, providerName = DEFAULT_PROVIDER): void {
  const provider = PROVIDERS.find(({ name }) => name === providerName);
  if (!provider)
    throw createFieldError("invalid", ["--provider"], `must be one of ${PROVIDERS.map(({ name }) => name).join(", ")}`);
  if (existsSync(path)) return printLines(`${path} exists, and is left as it is.`);
  if (/\.[cm]?[jt]s$/.test(path))
    throw createFieldError("invalid", ["--config"], "init writes YAML. Give a name that ends in .yaml.");
  const config = renderStarterConfig(provider);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, config, { flag: "wx" });

  const envPath = join(dirname(path), ".env");
  const existingVariables = existsSync(envPath) ? parseEnv(readFileSync(envPath, "utf8")) : {};
  const values = new Map<string, string>();
  for (const [, name = ""] of config.replace(/^\s*#.*$/gm, "").matchAll(/\$\{(\w+)\}/g))
    values.set(name, provider.trialValue?.(name) ?? randomBytes(32).toString("hex"));
  values.set("FULFIL_SECRET", `whsec_${randomBytes(32).toString("base64")}`);
  const lines = [...values].flatMap(([name, value]) => (name in existingVariables ? [] : `${name}=${value}\n`));
  if (lines.length > 0) appendFileSync(envPath, (existsSync(envPath) ? "\n" : "") + lines.join(""), { mode: 0o600 });
  printLines(`Wrote ${path}, with fresh secrets in ${envPath}. Keep ${envPath} out of version control.`);
}
