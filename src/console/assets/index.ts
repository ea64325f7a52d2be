// Only tests run this module. The build replaces its compiled form with string literals
// (scripts/inline-console-assets.js), so the package reads no file at run time and works inside any bundle.
import { readFileSync } from "node:fs";
import { join } from "node:path";

/** In cascade order. */
const STYLESHEETS = ["base", "layout", "components", "lists", "tables", "charts", "forms", "responsive"];

/** Converts line breaks to LF, as a browser does before it checks a Content-Security-Policy hash. Drops indentation. */
const readAsset = (fileName: string): string =>
  readFileSync(join(import.meta.dirname, fileName), "utf8").replace(/\s*\n\s*/g, "\n");

export const STYLE: string = STYLESHEETS.map((name) => readAsset(`${name}.css`)).join("");
export const SCRIPT: string = readAsset("console.js");
