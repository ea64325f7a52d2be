// A TCP proxy process between a target and PostgreSQL, both on loopback, that delays every response by `delayMs`.
import { connect, createServer } from "node:net";
import { serveProcedures } from "./child-process.ts";
import { listenOnLoopback } from "./raw-http.ts";

function startProxy({ port, delayMs }: { port: number; delayMs: number }): Promise<number> {
  const server = createServer({ noDelay: true }, (client) => {
    const database = connect({ host: "127.0.0.1", port, noDelay: true });
    client.pipe(database);
    // Timers of equal duration fire in creation order, which preserves the byte order.
    database.on("data", (bytes) => setTimeout(() => client.write(bytes), delayMs));
    database.on("close", () => setTimeout(() => client.end(), delayMs));
    client.on("close", () => database.destroy());
    for (const socket of [client, database]) socket.on("error", () => socket.destroy());
  });
  return listenOnLoopback(server);
}

const procedures = { startProxy };
export type DelayProxyProcedures = typeof procedures;
serveProcedures(procedures);
