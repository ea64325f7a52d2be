import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** The directory is removed on disposal, or when the process exits. */
export function createTempDirectory(): { path: string } & Disposable {
  const { path, remove } = mkdtempDisposableSync(join(tmpdir(), "paidonce-bench-"));
  process.on("exit", remove);
  return {
    path,
    [Symbol.dispose]() {
      remove();
      process.off("exit", remove);
    },
  };
}
