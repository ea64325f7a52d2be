import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, it, vi } from "vitest";
import { readConfigFile } from "../../../src/config/file.js";
import { parseSettings } from "../../../src/config/settings.js";
import { createTempDirectory } from "../../support/databases.js";

afterEach(() => vi.unstubAllEnvs());

function readFiles(config: string | Buffer, { fileName = "paidonce.yaml", env = "" as string | Buffer } = {}) {
  const directory = createTempDirectory();
  writeFileSync(join(directory, fileName), config);
  writeFileSync(join(directory, ".env"), env);
  return readConfigFile(join(directory, fileName));
}

const withSecret = (secret: string) => ({ sources: { shop: { provider: "payrequest", secrets: [secret] } } });
const readSecret = async (secret: string, env?: string | Buffer) =>
  (await readFiles(JSON.stringify(withSecret(secret)), { env })).options.sources.shop.secrets[0];
const SECRET_ERROR = { code: "bad_config", field: "sources.shop.secrets[0]" };

it.each([
  ["$SHOP_SECRET", "Write ${NAME}"],
  ["$unset", "Write ${NAME}"],
  ["whsec_$SHOP_SECRET", "Write ${NAME}"],
  ["${SHOP_SECRET}$SHOP_SECRET", "Write ${NAME}"],
  ["${SHOP_SECRET:-fallback}", "${NAME:-…}"],
  ["${SHOP_SECRET-fallback}", "${NAME-…}"],
  ["${SHOP_SECRET:?}", "${NAME:?…}"],
  ["${SHOP_SECRET:-${SHOP_SECRET}}", "${NAME:-…}"],
  ["${SHOP_SECRET", "${NAME}"],
  ["${ SHOP_SECRET }", "${NAME}"],
  ["${env:SHOP_SECRET}", "${NAME}"],
  ["${{ secrets.SHOP_SECRET }}", "${NAME}"],
  ["$(SHOP_SECRET)", "Write ${NAME}"],
  ["%SHOP_SECRET%", "Write ${NAME}"],
  ["{{ shop_secret }}", "Write ${NAME}"],
])("the value %s is rejected", async (secret, advice) => {
  vi.stubEnv("SHOP_SECRET", "real-secret");
  const error = await readSecret(secret).catch((thrown) => thrown);
  expect(error).toMatchObject({ ...SECRET_ERROR, message: expect.stringContaining(advice) });
  expect(error.message).not.toMatch(/fallback|unset|real-secret/);
});

it.each(["$DATABASE_URL", "postgres://shop:$DB_PASSWORD@localhost/shop"])("database: %s is rejected", async (value) => {
  await expect(readFiles(`database: "${value}"`)).rejects.toMatchObject({ code: "bad_config", field: "database" });
});

it.each(["$OTHER_SECRET", "${OTHER_SECRET}"])("a variable that .env sets to %s is rejected", async (value) => {
  vi.stubEnv("SHOP_SECRET", undefined);
  await expect(readSecret("${SHOP_SECRET}", `SHOP_SECRET=${value}`)).rejects.toMatchObject(SECRET_ERROR);
});

it("a placeholder is rejected in a JS module and in the library's options", async () => {
  const options = withSecret("${SHOP_SECRET}");
  const module = `export default ${JSON.stringify(options)}`;
  await expect(readFiles(module, { fileName: "paidonce.mjs" })).rejects.toMatchObject(SECRET_ERROR);
  expect(() => parseSettings({ database: "unused.db", ...options })).toThrow(expect.objectContaining(SECRET_ERROR));
});

it("a dollar sign stays text in a password, a variable's value and an offer's data", async () => {
  for (const secret of ["pa$$w0rd", "x$Y7z", "$2b$10$abc"]) expect(await readSecret(secret)).toBe(secret);
  vi.stubEnv("SHOP_SECRET", "$aact_x${y}z");
  expect(await readSecret("${SHOP_SECRET}")).toBe("$aact_x${y}z");
  const offers = { pro: { data: { ticker: "$USD", greeting: "{{name}}" } } };
  expect((await readFiles(JSON.stringify({ offers }))).options.offers).toEqual(offers);
});

it("UTF-16 with a byte order mark is read, and invalid UTF-8 is rejected", async () => {
  vi.stubEnv("SHOP_SECRET", undefined);
  expect(await readSecret("${SHOP_SECRET}", Buffer.from("\ufeffSHOP_SECRET=señal\r\n", "utf16le"))).toBe("señal");
  await expect(readFiles(Buffer.from("database: año.db", "latin1"))).rejects.toThrow(
    "paidonce.yaml is not valid UTF-8",
  );
});
