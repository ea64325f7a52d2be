// Child processes that serve remote procedure calls over Node's IPC channel.
import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";

const STOP_TIMEOUT_MS = 30_000;

type Procedures = Record<string, (argument: never) => unknown>;
type RpcRequest = { id: number; name: string; argument: never };
type RpcResponse = { id: number; result?: unknown; error?: string };

export interface RpcClient<T extends Procedures> {
  call<Name extends keyof T>(name: Name, ...argument: Parameters<T[Name]>): Promise<Awaited<ReturnType<T[Name]>>>;
}

export interface RpcChild<T extends Procedures> extends RpcClient<T>, AsyncDisposable {
  pid: number | undefined;
}

/** Kills `child` when this process exits. Returns a function that terminates it earlier and waits for its exit. */
export function trackChild(child: ChildProcess): () => Promise<void> {
  const exited = once(child, "exit");
  const killChild = () => child.kill("SIGKILL");
  process.on("exit", killChild);
  return async () => {
    child.kill("SIGTERM");
    using _timer = setTimeout(killChild, STOP_TIMEOUT_MS);
    await exited;
    process.off("exit", killChild);
  };
}

/** Forks `moduleUrl`, which must call `serveProcedures`. */
export function startChild<T extends Procedures>(moduleUrl: URL, execArgv: string[] = []): RpcChild<T> {
  const child = fork(moduleUrl, { execArgv });
  const pendingCalls = new Map<number, PromiseWithResolvers<never>>();
  let lastId = 0;
  child.on("message", ({ id, result, error }: RpcResponse) => {
    if (error) pendingCalls.get(id)?.reject(new Error(error));
    else pendingCalls.get(id)?.resolve(result as never);
    pendingCalls.delete(id);
  });
  child.on("exit", (code, signal) => {
    for (const { reject } of pendingCalls.values()) reject(new Error(`${moduleUrl} exited with ${signal ?? code}.`));
  });
  return {
    pid: child.pid,
    call(name, ...[argument]) {
      const pendingCall = Promise.withResolvers<never>();
      pendingCalls.set(++lastId, pendingCall);
      child.send({ id: lastId, name, argument }, (error) => error && pendingCall.reject(error));
      return pendingCall.promise;
    },
    [Symbol.asyncDispose]: trackChild(child),
  };
}

/** The child's side of `startChild`. On SIGTERM, `onStop` runs before the process exits. */
export function serveProcedures(procedures: Procedures, onStop?: () => unknown): void {
  process.on("message", async ({ id, name, argument }: RpcRequest) => {
    try {
      process.send?.({ id, result: await procedures[name]?.(argument) });
    } catch (error) {
      process.send?.({ id, error: (error as Error).stack });
    }
  });
  process.on("disconnect", () => process.exit(1));
  process.on("SIGTERM", async () => {
    await onStop?.();
    process.exit();
  });
}
