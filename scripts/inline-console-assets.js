// Replaces dist/console/assets/index.js with the values that it exports, as string literals. Run it after `tsc`.
import { copyFileSync, globSync, rmSync, writeFileSync } from "node:fs";

const SOURCE_URL = new URL("../src/console/assets/", import.meta.url);
const MODULE_URL = new URL("../dist/console/assets/index.js", import.meta.url);

// The compiled module reads the files in its own directory.
const fileNames = globSync("*.{css,js}", { cwd: SOURCE_URL });
for (const name of fileNames) copyFileSync(new URL(name, SOURCE_URL), new URL(name, MODULE_URL));
const assets = await import(MODULE_URL);
for (const name of fileNames) rmSync(new URL(name, MODULE_URL));

const declarations = Object.entries(assets).map(([name, text]) => `export const ${name} = ${JSON.stringify(text)};\n`);
writeFileSync(MODULE_URL, declarations.join(""));
