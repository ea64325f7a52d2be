// Replaces the compiled CLI's entry with a bundle. Node takes about 0.5 ms to find and link each file, and `serve` has 760.
// The library is not bundled.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { build } from "rolldown";

const DIST_DIRECTORY = join(import.meta.dirname, "../dist");
/** A JavaScript configuration imports these classes from the library, and `instanceof` must hold across the two. */
const SHARED_MODULES = ["features/delivery/errors.js", "util/errors.js"];
/** Other dependencies stay in node_modules: they are native, shared with the app, or not needed to start. */
const BUNDLED_PACKAGES = ["commander", "kysely", "yaml", "zod"];

function resolveSharedModule(id, importer) {
  const file = importer && SHARED_MODULES.find((path) => join(DIST_DIRECTORY, path) === join(dirname(importer), id));
  return file ? { id: `../${file}`, external: true } : null;
}

await build({
  input: join(DIST_DIRECTORY, "cli/main.js"),
  platform: "node",
  external: (id) => /^[@a-z]/.test(id) && !BUNDLED_PACKAGES.includes(id.split("/")[0]) && !isAbsolute(id),
  makeAbsoluteExternalsRelative: false,
  plugins: [{ name: "shared", resolveId: resolveSharedModule }],
  output: { dir: join(DIST_DIRECTORY, "cli"), chunkFileNames: "bundle-[name].js" },
});

const licences = BUNDLED_PACKAGES.map((name) => {
  const directory = join(DIST_DIRECTORY, "../node_modules", name);
  const file = readdirSync(directory).find((entry) => /^licen[cs]e/i.test(entry));
  return `${name}\n\n${readFileSync(join(directory, file), "utf8")}`;
});
writeFileSync(join(DIST_DIRECTORY, "cli/bundle-licences.txt"), licences.join("\n\n"));
