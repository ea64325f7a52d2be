import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

/** Commits the working tree to a new repository and packs that, so that a stale dist/ cannot hide a broken build. */
export default function packWorkingTree({ config: { root }, provide }) {
  const directory = mkdtempSync(join(tmpdir(), "paidonce-source-"));
  const runCommand = (cwd: string, program: string, ...args: string[]) =>
    execFileSync(program, args, { cwd, encoding: "utf8", stdio: "pipe" });

  for (const file of runCommand(root, "git", "ls-files", "-zco", "--exclude-standard").split("\0")) {
    if (file && existsSync(join(root, file))) cpSync(join(root, file), join(directory, file));
  }
  runCommand(directory, "git", "init");
  runCommand(directory, "git", "add", ".");
  runCommand(
    directory,
    "git",
    "-c",
    "user.name=test",
    "-c",
    "user.email=test@example.org",
    "commit",
    "--no-gpg-sign",
    "-m",
    "Test",
  );
  symlinkSync(join(root, "node_modules"), join(directory, "node_modules"));
  runCommand(directory, "npm", "pack");

  provide("source", directory);
  provide("gitUrl", `git+${pathToFileURL(directory)}`);
  provide("tarball", join(directory, String(readdirSync(directory).find((name) => name.endsWith(".tgz")))));
  return () => rmSync(directory, { recursive: true });
}
