import { expect, test } from "vitest";
import { findFreePort } from "../../../scripts/free-port.ts";
import { createEmptyDatabase } from "../../support/databases.js";
import { startHttpServer } from "../../support/mock-server.js";
import { openTestApp, TERMS } from "../../support/test-app.js";
import { createProject } from "./project.js";

/** Has the settings that break webhooks: basic authentication, a catch-all location, and an error page with status 200. */
const createSiteConfig = (port: number) => `
  daemon off; master_process off; pid nginx.pid; events {}
  http {
    access_log off;
    ${["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path ${kind};`).join(" ")}
    server {
      listen 127.0.0.1:${port};
      auth_basic "site"; auth_basic_user_file /dev/null;
      proxy_intercept_errors on;
      error_page 401 413 502 =200 /sorry;
      location ~ . { return 200 "the site"; }
      include snippet.conf;
    }
  }`;

test("deploy/nginx.conf proxies webhooks and their error statuses, and no other path", async () => {
  const app = await openTestApp(createEmptyDatabase("sqlite"));
  await app.paidonce.orders.put("ord-1", TERMS);
  let isUpstreamDown = false;
  const upstream = await startHttpServer((request, response) =>
    isUpstreamDown ? response.destroy() : app.paidonce.nodeHandler(request, response),
  );
  const project = createProject("deploy");
  const port = await findFreePort();
  const url = `http://127.0.0.1:${port}`;
  project.write("snippet.conf", project.read("nginx.conf").replaceAll("http://127.0.0.1:8787", upstream));
  project.write("site.conf", createSiteConfig(port));
  const PATH = `${process.env.PATH}:/usr/sbin`;
  await project.serve(["nginx", "-p", project.directory, "-c", "site.conf", "-e", "stderr"], url, { PATH });

  const { headers, body } = app.signWebhook({ reference: "ord-1" });
  const postWebhook = async (path: string, requestBody: Buffer | string = body) =>
    (await fetch(url + path, { method: "POST", headers, body: requestBody, redirect: "manual" })).status;
  expect([await postWebhook("/webhooks/shop"), await postWebhook("/webhooks/shop/")]).toEqual([200, 200]);
  await app.waitUntilIdle();
  expect(app.delivered).toHaveLength(1);
  expect(await postWebhook("/webhooks/shop", `${body} `)).toBe(401);
  expect(await postWebhook("/webhooks/shop", "x".repeat(1024 * 1024 + 1))).toBe(413);
  for (const path of ["/console", "/v1/orders", "/metrics", "/healthz"]) {
    expect(await (await fetch(url + path)).text()).toBe("the site");
  }
  isUpstreamDown = true;
  expect(await postWebhook("/webhooks/shop")).toBe(502);
});
