// Migration 001 is released and therefore frozen, and it imports `Dialect` by this name and path.
export type { Dialect as Spelling } from "./schema/dialect.js";
