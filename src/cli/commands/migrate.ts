import { existsSync } from "node:fs";
import { type Command, Option } from "commander";
import { type DatabaseSettings, getMigrationSql, migrateDatabase, SCHEMA_VERSION } from "../../api/database.js";
import { PaidOnceError } from "../../util/errors.js";
import { parseSchemaName, readDatabaseSettings, withConfigFile } from "../config.js";
import { addConfigOption, DEFAULT_CONFIG_PATH, type Flags } from "../flags.js";
import { printLines } from "../output.js";

interface MigrateFlags extends Flags {
  sql?: true | DatabaseSettings["dialect"];
  from?: string;
  restored?: boolean;
}

export function defineCommand(command: Command): void {
  const sql = new Option("--sql [dialect]", "print the SQL for an empty database or for --from, without connecting");
  addConfigOption(command)
    .addOption(sql.choices(["postgres", "sqlite"]).conflicts("restored"))
    .option("--from <version>", "with --sql: print the upgrade from this schema version")
    .option("--restored", "mark the database as restored from a backup; run it before starting paidonce")
    .action(runMigrate);
}

async function runMigrate(flags: MigrateFlags): Promise<void> {
  if (flags.sql) return void process.stdout.write(`${await buildSql(flags.sql, flags)}\n`);
  if (flags.from !== undefined)
    throw new PaidOnceError("invalid", "--from requires --sql. Without --sql, the version is read from the database.");
  await migrateDatabase(await readDatabaseSettings(flags), flags.restored);
  printLines(`The schema is up to date (version ${SCHEMA_VERSION}).`);
  if (flags.restored)
    printLines(
      "The database is in restore mode. End it with `paidonce restore finish` once the lost payments are recovered.",
    );
}

async function buildSql(requestedDialect: NonNullable<MigrateFlags["sql"]>, flags: MigrateFlags): Promise<string> {
  const { config, from = "0" } = flags;
  const fromVersion = parseSchemaVersion(from);
  const dialect = requestedDialect === true ? await readDialect(flags) : requestedDialect;
  const hasNoConfig = config === DEFAULT_CONFIG_PATH && !existsSync(config);
  const schema = hasNoConfig ? parseSchemaName({}) : await withConfigFile(flags, parseSchemaName, ["schema"]);
  return getMigrationSql(dialect, schema, fromVersion);
}

function parseSchemaVersion(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= SCHEMA_VERSION) return Number(text);
  const message = `--from must be a schema version from 0 (an empty database) to ${SCHEMA_VERSION}, but is ${JSON.stringify(text)}. Read it from the schema_version column of the meta table.`;
  throw new PaidOnceError("invalid", message);
}

async function readDialect(flags: Flags): Promise<DatabaseSettings["dialect"]> {
  try {
    return (await readDatabaseSettings(flags)).dialect;
  } catch (error) {
    if (!(error instanceof PaidOnceError)) throw error;
    throw new PaidOnceError("bad_config", `${error.message} Or name the dialect: --sql postgres, or --sql sqlite.`);
  }
}
