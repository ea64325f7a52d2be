import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";

/** Returns a loopback port that is free at the time of the call. */
export async function findFreePort(): Promise<number> {
  await using server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  return (server.address() as AddressInfo).port;
}
