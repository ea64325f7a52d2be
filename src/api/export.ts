import { Readable } from "node:stream";
import { z } from "zod";
import type { Application } from "../app/application.js";
import type { ScannableTable } from "../store/queries/scan-table.js";
import { type CsvOptions, csvOptionsSchema } from "../validation/csv-options.js";
import { createFieldError, parseInput } from "../validation/parse-input.js";
import { nameSchema } from "../validation/values.js";
import { PERIOD_FIELDS, type Period, validatePeriod } from "./period.js";
import { resolveMerchant, resolveSource, type Scope } from "./scope.js";
import { EXPORT_LAYOUTS } from "./serializers/export.js";

export interface ExportOptions extends Scope, Period, Pick<CsvOptions, "separator" | "decimal"> {
  /** Default `csv`. */
  format?: "csv" | "jsonl";
  /** Only for payments. */
  source?: string;
}

export interface ExportApi {
  /** Returns one table as a stream of text. */
  export(table: ScannableTable, options?: ExportOptions): Readable;
}

export const EXPORT_TABLE_NAMES = Object.keys(EXPORT_LAYOUTS) as ScannableTable[];

const exportOptionsSchema = csvOptionsSchema
  .pick({ separator: true, decimal: true })
  .extend({ ...PERIOD_FIELDS, source: nameSchema.optional(), format: z.enum(["csv", "jsonl"]).default("csv") });

export function createExportApi(application: Application): ExportApi {
  return {
    export(tableInput, options = {}) {
      const table = parseInput(z.enum(EXPORT_TABLE_NAMES), tableInput, ["table"]);
      const plan = validatePeriod(parseInput(exportOptionsSchema, options));
      if (plan.source !== undefined && table !== "payments")
        throw createFieldError("invalid", ["source"], `applies only to the table payments, not to ${table}`);
      if (table === "balances" && (plan.from ?? plan.to) !== undefined)
        throw createFieldError("invalid", ["table"], "balances takes no from or to. For a period, export entries");
      async function* generateChunks(): AsyncGenerator<string> {
        const { store, config } = await application.open();
        const source = plan.source === undefined ? undefined : resolveSource(config, plan.source, options);
        const merchant = source?.merchant ?? resolveMerchant(config, options);
        // Loaded on first use, so that the CSV writer does not slow the application's startup.
        const { exportTable } = await import("../features/import-export/export.js");
        yield* exportTable(store, table, EXPORT_LAYOUTS, { ...plan, merchant });
      }
      return Readable.from(generateChunks(), { objectMode: false });
    },
  };
}
