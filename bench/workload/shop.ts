// The mock shop: the process that receives deliveries over HTTP. It uses raw sockets to minimize its CPU usage.
import { createServer } from "node:net";
import { serveProcedures } from "../harness/child-process.ts";
import { createMessageParser, listenOnLoopback } from "../harness/raw-http.ts";
import { createFulfilmentCounter } from "./fulfilment-counter.ts";

const NO_CONTENT_RESPONSE = Buffer.from("HTTP/1.1 204 No Content\r\n\r\n");
const { recordFulfilment, counterProcedures } = createFulfilmentCounter();

const server = createServer({ noDelay: true }, (socket) => {
  socket.on("error", () => socket.destroy());
  const parseChunk = createMessageParser((_head, body) => {
    recordFulfilment(JSON.parse(body).data.payment.id);
    socket.write(NO_CONTENT_RESPONSE);
  });
  socket.on("data", (bytes) => parseChunk(bytes.toString("latin1")));
});

const procedures = { ...counterProcedures, startShop: () => listenOnLoopback(server) };
export type ShopProcedures = typeof procedures;
serveProcedures(procedures);
