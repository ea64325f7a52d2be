import type { Pool } from "pg";
import { PaidOnceError } from "../util/errors.js";
import type { Store } from "./store.js";

export type DatabaseSettings = { migrate: boolean } & (
  | { dialect: "sqlite"; path: string }
  | { dialect: "postgres"; connection: string | Pool; schema: string }
);

const CERTIFICATE_ERROR_CODE = /CERT|UNABLE_TO_VERIFY_LEAF_SIGNATURE/;

function getConnectionAdvice({ code = "" }: NodeJS.ErrnoException, connection: string | Pool): string {
  if (!CERTIFICATE_ERROR_CODE.test(code)) return "Check `database`, and that the server is running.";
  if (typeof connection !== "string")
    return "Set `ssl.ca` of the pool in `database` to the server's CA certificate, and connect by a name that it certifies.";
  return (
    "Unlike psql, paidonce verifies the server's certificate and host name under `sslmode=require`. In `database`, set " +
    "`sslmode=verify-full&sslrootcert=/path/to/ca.pem`, or `sslmode=no-verify` to encrypt without verification."
  );
}

/** Connects and migrates. Only the selected dialect's driver is imported. */
export async function openStore(settings: DatabaseSettings): Promise<Store> {
  if (settings.dialect === "sqlite") {
    return (await import("./sqlite/index.js")).openSqlite(settings.path, settings.migrate);
  }
  const { openPostgres } = await import("./postgres/index.js");
  return openPostgres(settings.connection, settings.schema, settings.migrate).catch((cause: NodeJS.ErrnoException) => {
    if (cause instanceof PaidOnceError) throw cause;
    const message = `Cannot use PostgreSQL: ${cause.message || cause.code}. ${getConnectionAdvice(cause, settings.connection)}`;
    throw new PaidOnceError("unavailable", message, { field: "database", cause });
  });
}
