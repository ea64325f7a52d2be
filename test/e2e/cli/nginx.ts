import { execFileSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { startProgram } from "../../integration/features/diagnostics/fixtures.js";

const DAY_MS = 86_400_000;

const findProgram = (name: string) =>
  [...(process.env.PATH ?? "").split(delimiter), "/usr/sbin"]
    .map((directory) => join(directory, name))
    .find(existsSync);

/** Whether the tests that need nginx and openssl can run. In CI they must. */
export function hasNginx() {
  if (findProgram("nginx") && findProgram("openssl")) return true;
  if (process.env.CI) throw new Error("CI requires the tests through nginx. Install nginx and openssl.");
  console.warn("\nSkipping the tests through nginx. Install nginx and openssl.\n");
  return false;
}

/** Creates `ca.pem` in `directory`, and returns a function that issues `NAME.pem` for the shared key `server.key`. */
export function createCertificateAuthority(directory: string) {
  const runOpenssl = (line: string) => execFileSync("openssl", line.split(" "), { cwd: directory, stdio: "pipe" });
  const newKey = "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes";
  const formatDayOffset = (days: number) =>
    `${new Date(Date.now() + days * DAY_MS).toISOString().replace(/\D/g, "").slice(0, 14)}Z`;
  runOpenssl(`req -x509 ${newKey} -keyout ca.key -out ca.pem -days 2 -subj /CN=test-authority`);
  runOpenssl(`req ${newKey} -keyout server.key -out server.csr -subj /CN=test-server`);
  runOpenssl(
    "req -x509 -key server.key -out self-signed.pem -days 90 -subj /CN=self -addext subjectAltName=IP:127.0.0.1",
  );
  writeFileSync(join(directory, "serial"), "01");
  return (name: string, fromDay: number, toDay: number, host = "IP:127.0.0.1") => {
    writeFileSync(join(directory, "index"), "");
    writeFileSync(
      join(directory, "ca.cnf"),
      `[ca]\ndefault_ca=d\n[d]\ndatabase=index\nserial=serial\nnew_certs_dir=.\ndefault_md=sha256\npolicy=p\nx509_extensions=x
[p]\ncommonName=supplied\n[x]\nsubjectAltName=${host}\n`,
    );
    const period = `-startdate ${formatDayOffset(fromDay)} -enddate ${formatDayOffset(toDay)}`;
    runOpenssl(`ca -batch -config ca.cnf -cert ca.pem -keyfile ca.key -in server.csr -out ${name}.pem ${period}`);
  };
}

/** Runs nginx as one process, with all its files in `directory`. */
export function startNginx(directory: string, servers: string, port: number) {
  const tempPaths = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path ${kind};`);
  const config = `daemon off; master_process off; pid nginx.pid; error_log stderr; events {}
    http { access_log off; ${tempPaths.join(" ")} ${servers} }`;
  writeFileSync(join(directory, "nginx.conf"), config);
  return startProgram(findProgram("nginx"), ["-p", directory, "-c", "nginx.conf", "-e", "stderr"], port);
}
