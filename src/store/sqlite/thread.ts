import { Worker } from "node:worker_threads";
import { BUSY_TIMEOUT_MS, DRIVER, PRAGMAS } from "./connect.js";
import { createRunner, type Runner } from "./runner.js";

// Source text, so that a bundler has no file to omit. Steps are sent as JSON, which is faster than a structured clone.
const SCRIPT = `
const { parentPort, workerData } = require("node:worker_threads");
const Database = require("node:module").createRequire(workerData.from)("${DRIVER}");
const db = new Database(workerData.path, { timeout: ${BUSY_TIMEOUT_MS} });
db.exec(${JSON.stringify(PRAGMAS)});
const run = (${createRunner})(db);
parentPort.on("message", (steps) => {
  if (steps === null) return db.close(), parentPort.close();
  try {
    parentPort.postMessage(JSON.stringify(run(JSON.parse(steps))));
  } catch ({ code, message }) {
    if (db.inTransaction) db.exec("ROLLBACK");
    parentPort.postMessage({ code, message });
  }
});
parentPort.postMessage("[]");`;

/** A connection on a worker thread, so that the main thread reads requests during a write and its fsync. */
export interface Thread {
  /** Undefined before the thread is ready and after it exits. Calls must not overlap. A failed call is rolled back. */
  run: Runner | undefined;
  /** Resolves to `run` when the thread is ready, and rejects if it fails to start. */
  started: Promise<Runner>;
  close(): Promise<void>;
}

export function startThread(path: string): Thread {
  const workerData = { path, from: import.meta.url };
  const resourceLimits = { maxYoungGenerationSizeMb: 6 };
  const worker = new Worker(SCRIPT, { eval: true, workerData, execArgv: [], resourceLimits });
  const exited = new Promise((resolve) => worker.once("exit", resolve));
  const { promise: started, resolve: resolveStarted, reject: rejectStarted } = Promise.withResolvers<Runner>();
  // Batches do not wait for the start: they run on the main thread until `run` is set.
  started.catch(() => {});
  let onReply: (reply: string | object) => void = (reply) => {
    if (typeof reply !== "string") return rejectStarted(Object.assign(new Error(), reply));
    thread.run = run;
    resolveStarted(run);
  };
  const run: Runner = (steps) =>
    new Promise((resolve, reject) => {
      if (!thread.run) throw new Error("The writer thread has ended.");
      onReply = (reply) =>
        typeof reply === "string" ? resolve(JSON.parse(reply)) : reject(Object.assign(new Error(), reply));
      worker.ref();
      worker.postMessage(JSON.stringify(steps));
    });
  const thread: Thread = {
    run: undefined,
    started,
    async close() {
      // A message to a thread that has exited is never answered.
      thread.run = undefined;
      onReply = () => worker.ref();
      worker.ref();
      worker.postMessage(null);
      await exited;
    },
  };
  worker.on("message", (reply) => {
    worker.unref();
    onReply(reply);
  });
  worker.on("error", ({ message }) => {
    onReply({ message });
    thread.run = undefined;
  });
  return thread;
}
