import { drizzle } from "drizzle-orm/node-postgres";
import { integer, pgTable, text } from "drizzle-orm/pg-core";
import { Pool } from "pg";

export const users = pgTable("users", {
  id: text().primaryKey(),
  credits: integer().notNull().default(0),
});

// One connection for each serverless instance, which paidonce shares.
export const pool = new Pool({ connectionString: process.env.DATABASE_URL, max: 1 });
pool.on("error", (error) => console.error(`An idle connection failed: ${error.message}`));

export const db = drizzle({ client: pool });
