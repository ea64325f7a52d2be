import { createRequire } from "node:module";
import { Command } from "commander";

/** A command's module defines its arguments, options and action. It is imported only when that command runs. */
type CommandEntry = [load: () => Promise<{ defineCommand(command: Command): void }>, summary: string];

const COMMANDS: Record<string, Record<string, CommandEntry>> = {
  "Running and testing:": {
    serve: [() => import("./commands/serve.js"), "run the server and workers; runs init if unconfigured"],
    init: [() => import("./commands/init.js"), "write a configuration and a .env; overwrites nothing"],
    demo: [() => import("./commands/demo.js"), "run a temporary server with a simulated shop and providers"],
    send: [() => import("./commands/send.js"), "sign and post a test payment, which is delivered like a real one"],
    drill: [() => import("./commands/drill.js"), "run the duplicate-webhook cases against any receiver"],
  },
  "Diagnostics:": {
    status: [() => import("./commands/status.js"), "show the backlog, and each source's last webhook"],
    why: [() => import("./commands/why.js"), "show one purchase's timeline, stage and next step"],
    search: [() => import("./commands/search.js"), "find records by reference, id, e-mail or transaction hash"],
    doctor: [() => import("./commands/doctor.js"), "check the configuration and the stored invariants"],
  },
  "Records:": {
    orders: [() => import("./commands/orders.js"), "list, show, register and cancel orders"],
    offers: [() => import("./commands/offers.js"), "list, show and register offers"],
    payments: [() => import("./commands/payments.js"), "list, show, sync and enter payments"],
    events: [() => import("./commands/events.js"), "list verified webhooks, and show one with its body"],
    tasks: [() => import("./commands/tasks.js"), "list and show deliveries; retry one, or mark it done"],
    destinations: [() => import("./commands/destinations.js"), "list, pause and resume destinations"],
    reviews: [() => import("./commands/reviews.js"), "list, show and resolve reviews"],
    wallets: [() => import("./commands/wallets.js"), "list wallets, show one's ledger, or debit one"],
    audit: [() => import("./commands/audit.js"), "list the audit trail"],
  },
  "Money and data:": {
    recover: [() => import("./commands/recover.js"), "query providers for payments whose webhooks were lost"],
    reconcile: [() => import("./commands/reconcile.js"), "compare the money received with what was delivered"],
    import: [() => import("./commands/import.js"), "import served payments, orders or balances from CSV"],
    export: [() => import("./commands/export.js"), "write a table to standard output as CSV or JSON Lines"],
    backup: [() => import("./commands/backup.js"), "copy the SQLite database, also while it is in use"],
    restore: [() => import("./commands/restore.js"), "show whether the database is in restore mode, or finish it"],
    migrate: [() => import("./commands/migrate.js"), "bring the database's schema up to date"],
    erase: [() => import("./commands/erase.js"), "remove a buyer's data, by e-mail address or payment id"],
  },
};

export async function runCommand(args: string[]): Promise<void> {
  const { version, description } = createRequire(import.meta.url)("../../package.json");
  const program = new Command("paidonce")
    .description(description)
    .version(version)
    .exitOverride()
    .helpCommand(false)
    .showHelpAfterError("Add --help for usage.");
  const loaders = new Map<Command, CommandEntry[0]>();
  for (const [heading, group] of Object.entries(COMMANDS)) {
    program.commandsGroup(heading);
    for (const [name, [load, summary]] of Object.entries(group))
      loaders.set(program.command(name).description(summary), load);
  }
  program.hook("preSubcommand", async (_, command) => (await loaders.get(command)?.())?.defineCommand(command));
  // Commander's own `help NAME` skips that hook, and would list no options.
  await program.parseAsync(args[0] === "help" ? [...args.slice(1), "--help"] : args, { from: "user" });
}
