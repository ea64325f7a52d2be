import {
  CamelCasePlugin,
  type CompiledQuery,
  type DatabaseConnection,
  type DefaultQueryCompiler,
  DummyDriver,
  Kysely,
  PostgresAdapter,
  PostgresQueryCompiler,
  type QueryResult,
  type SchemableIdentifierNode,
  type SelectQueryNode,
  SqliteAdapter,
  SqliteQueryCompiler,
} from "kysely";
import { fromStoredText, toStoredText } from "../../util/stored-text.js";
import { hideLimit } from "../postgres/hide-limit.js";
import type { Database } from "../schema/columns.js";
import type { Dialect } from "../schema/dialect.js";
import { SQL_TABLE_NAMES } from "../schema/tables.js";

export interface StatementResult {
  rows: object[];
  /** The number of rows that the statement changed. */
  rowCount: number | null;
}

/** Returns a Kysely instance that qualifies table names, escapes text, and executes through `runStatement`. */
export function createQueryBuilder(
  dialect: Dialect,
  runStatement: (sql: string, values: unknown[]) => Promise<StatementResult>,
): Kysely<Database> {
  const isSqlite = dialect.name === "sqlite";
  const BaseCompiler: typeof DefaultQueryCompiler = isSqlite ? SqliteQueryCompiler : PostgresQueryCompiler;
  class Compiler extends BaseCompiler {
    protected override visitSchemableIdentifier(node: SchemableIdentifierNode): void {
      if (SQL_TABLE_NAMES.has(node.identifier.name)) this.append(dialect.table(node.identifier.name));
      else super.visitSchemableIdentifier(node);
    }
    protected override visitSelectQuery(node: SelectQueryNode): void {
      super.visitSelectQuery(isSqlite ? node : hideLimit(node));
    }
  }
  const connection: DatabaseConnection = {
    async executeQuery<Row>({ sql, parameters }: CompiledQuery): Promise<QueryResult<Row>> {
      const values = parameters.map((value) => (typeof value === "string" ? toStoredText(value) : value));
      const { rows, rowCount } = await runStatement(sql, values);
      for (const row of rows as Record<string, unknown>[]) {
        for (const name in row) if (typeof row[name] === "string") row[name] = fromStoredText(row[name]);
      }
      return { rows: rows as Row[], numAffectedRows: BigInt(rowCount ?? 0) };
    },
    streamQuery: throwUnsupported,
  };
  const driver = Object.assign(new DummyDriver(), {
    acquireConnection: async () => connection,
    beginTransaction: throwUnsupported,
  });
  return new Kysely<Database>({
    plugins: [new CamelCasePlugin()],
    dialect: {
      createDriver: () => driver,
      createQueryCompiler: () => new Compiler(),
      createAdapter: () => (isSqlite ? new SqliteAdapter() : new PostgresAdapter()),
      createIntrospector: throwUnsupported,
    },
  });
}

function throwUnsupported(): never {
  throw new Error(
    "`store.db` runs single statements. Use `runSession` for a transaction, or `scanInBatches` to stream.",
  );
}
