// Installs missing dependencies, so that `npm start` and `npm test` work in a fresh clone.
// The build scripts are JavaScript, because an install from a git URL may run them in a cache under node_modules, where
// Node does not strip types.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

if (!existsSync(new URL("../node_modules/typescript", import.meta.url))) {
  console.log("Installing dependencies.");
  execSync("npm ci --include=dev", { stdio: "inherit" });
}
