import { createServer } from "node:http";

await paidonce.start();
createServer(paidonce.nodeHandler).listen(8787, "127.0.0.1");
