import { existsSync } from "node:fs";
import type { Command } from "commander";
import { assertReady } from "../../api/monitoring.js";
import type { Settings } from "../../config/settings.js";
import { addConfigOption, DEFAULT_CONFIG_PATH, type Flags, formatCommandLine } from "../flags.js";
import { type Invocation, withPaidOnce } from "../invocation.js";
import { printLines } from "../output.js";
import { startServer, waitForStopSignal } from "../server.js";
import { writeStarterConfig } from "../starter-config.js";

export function defineCommand(command: Command): void {
  addConfigOption(command).action(async (flags: Flags) => {
    if (flags.config === DEFAULT_CONFIG_PATH && !existsSync(flags.config)) writeStarterConfig(flags.config);
    await withPaidOnce(flags, runServer, { isServer: true });
    // A handler that ignores its abort signal, or the app's own pool, must not keep the process alive.
    setTimeout(() => process.exit(), 1000).unref();
  });
}

async function runServer({ paidonce, application, flags }: Invocation): Promise<void> {
  const settings = application.getSettings();
  const stopSignal = waitForStopSignal();
  await assertReady(application);
  // Workers start only after the port is bound, so that an accidental second instance claims no task.
  const server = await startServer(paidonce, settings.listen);
  try {
    await paidonce.start();
    printLines(...formatWelcome(settings, server.url + settings.basePath), "Next, in another terminal:");
    printLines(`  ${formatCommandLine(flags, ...suggestNextCommand(settings))}`);
    await stopSignal;
    settings.log.info({}, "finishing what is in flight");
  } finally {
    await server.close();
  }
}

function formatWelcome({ sources, apiKeys, destinations }: Settings, url: string): string[] {
  const lines = [`paidonce is listening on ${url}`];
  for (const { name, provider, mode } of sources.values())
    lines.push(`  webhook  ${url}/webhooks/${name}  (${provider.title}, ${mode})`);
  if (apiKeys.length > 0)
    lines.push(`  console  ${url}/console  (sign in with one of the apiKeys; init puts PAIDONCE_KEY in .env)`);
  if (destinations.size === 0)
    lines.push(
      "No destination is configured, so orders can only credit wallets. To deliver, add destinations.default.",
    );
  return lines;
}

/** A test payment is delivered like a real one, so `send` is suggested only for a test source. */
function suggestNextCommand({ sources, offers }: Settings): string[] {
  const testSource = [...sources.values()].find(({ mode }) => mode === "test");
  if (!testSource) return ["status"];
  const hasOffer = offers.some(({ source }) => source === testSource.name);
  const terms = hasOffer ? [] : ["--reference", "ord-1", "--amount", "19.90", "--currency", "EUR"];
  return ["send", testSource.name, ...terms, "--times", "5"];
}
