// Runs the examples end to end, against mocks on loopback: node test/e2e/examples/run.js [nextjs|php-shop|usdt-topup]
import { runChecks } from "../package/run-checks.ts";

await runChecks("test/e2e/examples");
