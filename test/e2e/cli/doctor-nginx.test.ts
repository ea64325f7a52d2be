import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { findFreePort } from "../../../scripts/free-port.ts";
import { createPaidOnce, type PaidOnce } from "../../../src/index.js";
import { createSubprocessCli } from "../../support/cli-runner.js";
import { SHOP } from "../../support/test-app.js";
import { createCertificateAuthority, hasNginx, startNginx } from "./nginx.js";

const CERTIFICATES = ["good", "expiring", "short-lived", "expired", "other-host", "self-signed"];

describe.skipIf(!hasNginx())("doctor --url, through nginx", () => {
  const ports: Record<string, number> = {};
  const server = createServer((request, response) => paidonce.nodeHandler(request, response));
  let directory: string;
  let options: { database: string; sources: object };
  let paidonce: PaidOnce;
  let stopNginx: () => Promise<void>;

  beforeAll(async () => {
    directory = mkdtempSync(join(tmpdir(), "paidonce-nginx-"));
    options = { database: join(directory, "paidonce.db"), sources: { shop: { ...SHOP, mode: "test" } } };
    paidonce = createPaidOnce({ ...options, log: "silent" } as never);
    for (const name of ["app", "plain", "closed", ...CERTIFICATES]) {
      let port = await findFreePort();
      while (Object.values(ports).includes(port)) port = await findFreePort();
      ports[name] = port;
    }
    server.listen(ports.app, "127.0.0.1");
    const issueCertificate = createCertificateAuthority(directory);
    issueCertificate("good", -1, 89);
    issueCertificate("expiring", -85, 5);
    issueCertificate("short-lived", -1, 5);
    issueCertificate("expired", -90, -1);
    issueCertificate("other-host", -1, 89, "DNS:shop.example");
    writeFileSync(join(directory, "users"), "");
    const proxyPass = `proxy_pass http://127.0.0.1:${ports.app}/;`;
    const tlsServers = CERTIFICATES.map(
      (name) => `server { listen 127.0.0.1:${ports[name]} ssl;
        ssl_certificate ${name}.pem; ssl_certificate_key server.key; location / { ${proxyPass} } }`,
    );
    const plainServer = `proxy_cache_path cache keys_zone=replies:1m; server { listen 127.0.0.1:${ports.plain};
      location /correct/ { ${proxyPass} }
      location /moved/ { return 301 https://127.0.0.1:${ports.good}/webhooks/shop; }
      location /sso/ { return 302 /login?session=private-token; }
      location /basic/ { auth_basic staging; auth_basic_user_file users; ${proxyPass} }
      location /page/ { default_type text/html; return 200 "<html>Sign in</html>"; }
      location /edited/ { proxy_set_body "$request_body "; client_body_buffer_size 1m; ${proxyPass} }
      location /small/ { client_max_body_size 8k; ${proxyPass} }
      location /unsigned/ { proxy_set_header x-payrequest-signature ""; ${proxyPass} }
      location /bare/ { proxy_pass_request_headers off; ${proxyPass} }
      location /get/ { proxy_method GET; ${proxyPass} }
      location /cached/ { proxy_cache replies; proxy_cache_methods POST; proxy_cache_valid 1m; ${proxyPass} }
      location /down/ { proxy_pass http://127.0.0.1:${ports.closed}; }
      location / { return 404; } }`;
    stopNginx = await startNginx(directory, [plainServer, ...tlsServers].join("\n"), ports.plain);
  });

  afterAll(async () => {
    await stopNginx?.();
    server.close();
    await paidonce.stop();
    rmSync(directory, { recursive: true, force: true });
  });

  const probePath = async (path: string) =>
    (await paidonce.doctor({ url: `http://127.0.0.1:${ports.plain}/${path}` })).checks.at(-1);

  test("passes through a correctly configured proxy", async () => {
    expect(await probePath("correct")).toMatchObject({ name: "sources.shop.url", status: "ok" });
  });

  test.each([
    ["moved", /redirects \(301\) to https:\S+\/webhooks\/shop\. Providers do not follow/],
    ["sso", /to a login page, \S+\/login\. /],
    ["basic", /authentication or a firewall \(401\)/],
    ["page", /returned 200, but not from paidonce/],
    ["edited", /alters the body/],
    ["small", /rejects a body of 64 KiB/],
    ["unsigned", /drops or rewrites the header x-payrequest-signature/],
    ["bare", /without the probe's header/],
    ["get", /405: Webhooks are POSTed/],
    ["down", /502: the proxy cannot reach paidonce/],
    ["missing", /404, and not from paidonce/],
  ])("reports the misconfiguration of /%s", async (path, detail) => {
    expect(await probePath(path)).toMatchObject({ status: "finding", detail: expect.stringMatching(detail) });
    expect([(await paidonce.events.list()).data, (await paidonce.status()).sources[0].lastWebhookAt]).toEqual([
      [],
      null,
    ]);
  });

  test("reports a caching proxy", async () => {
    await probePath("cached");
    expect((await probePath("cached")).detail).toContain("responds from a cache");
  });

  test("reports a port that is closed or does not use TLS", async () => {
    for (const port of [ports.closed, ports.plain]) {
      const { checks } = await paidonce.doctor({ url: `https://127.0.0.1:${port}` });
      expect(
        checks
          .slice(-2)
          .map(({ detail }) => detail)
          .join(),
      ).toMatch(/^No TLS connection.*did not respond/);
    }
  });

  // Runs in a subprocess, since Node reads NODE_EXTRA_CA_CERTS only at startup.
  test.each([
    ["good", 0, /trusted, and valid until/],
    ["short-lived", 0, /trusted, and valid until/],
    ["expiring", 1, /It expires at/],
    ["expired", 1, /has expired/],
    ["other-host", 1, /another host name/],
    ["self-signed", 1, /self-signed/],
  ])("the %s certificate gives exit code %i", async (name, code, detail) => {
    const runCli = createSubprocessCli(options, { NODE_EXTRA_CA_CERTS: join(directory, "ca.pem") });
    const result = await runCli("doctor", "--json", "--url", `https://127.0.0.1:${ports[name]}`);
    expect([result.code, JSON.parse(result.stdout).checks.at(-2).detail]).toEqual([
      code,
      expect.stringMatching(detail),
    ]);
  });
});
