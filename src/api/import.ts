import { z } from "zod";
import type { Application } from "../app/application.js";
import type { ImportKind } from "../features/import-export/import-kinds.js";
import type { ImportResult } from "../features/import-export/import-report.js";
import { type CsvInput, type CsvOptions, csvOptionsSchema } from "../validation/csv-options.js";
import { parseInput } from "../validation/parse-input.js";
import { currencySchema, nameSchema } from "../validation/values.js";
import { type ActorScope, listMerchantSources, resolveConfiguredMerchant, resolveSource } from "./scope.js";

export interface ImportOptions extends ActorScope, CsvOptions {
  /** For a file without a source column. */
  source?: string;
  /** For a file without a currency column. */
  currency?: string;
  /** Validates and counts the rows, and writes nothing. */
  dryRun?: boolean;
}

export interface ImportApi {
  /**
   * Imports another system's records. It is idempotent and delivers nothing. If any row is invalid it writes none, and
   * throws an error whose `problems` lists them by line.
   */
  import(kind: ImportKind, csv: CsvInput, options?: ImportOptions): Promise<ImportResult>;
}

export const IMPORT_KIND_NAMES = ["served", "orders", "balances"] as const satisfies ImportKind[];

// Strict, because a misspelt `dryRun` must not import the file.
const importOptionsSchema = z.strictObject({
  ...csvOptionsSchema.shape,
  merchant: z.string().optional(),
  actor: z.string().default("library"),
  source: nameSchema.optional(),
  currency: currencySchema.optional(),
  dryRun: z.boolean().default(false),
});

export function createImportApi(application: Application): ImportApi {
  return {
    async import(kindInput, csv, options = {}) {
      const kind = parseInput(z.enum(IMPORT_KIND_NAMES), kindInput, ["kind"]);
      const input = parseInput(importOptionsSchema, options);
      const settings = application.getSettings();
      const source = input.source === undefined ? undefined : resolveSource(settings, input.source, options);
      const merchant = source?.merchant ?? resolveConfiguredMerchant(settings, options);
      const sources = listMerchantSources(settings, merchant).map(({ name }) => name);
      // Loaded on first use, so that the CSV parser does not slow the application's startup.
      const { importCsv } = await import("../features/import-export/import.js");
      return importCsv(await application.open(), csv, { ...input, merchant, kind, sources });
    },
  };
}
