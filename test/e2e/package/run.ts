// Installs the package as users do, and uses it: node test/e2e/package/run.js [install|postgres|your-database|nginx]
import { runChecks } from "./run-checks.ts";

await runChecks("test/e2e/package");
