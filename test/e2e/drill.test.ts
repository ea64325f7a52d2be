import { json, text } from "node:stream/consumers";
import { expect, it, onTestFinished } from "vitest";
import { createPaidOnce } from "../../src/index.js";
import { verifyRequest } from "../../src/providers/payrequest/verify.js";
import { createMalformedRequests, createTamperedRequests } from "../../src/testing/drill/invalid-requests.js";
import { isLoopback } from "../../src/testing/drill/receiver.js";
import { createAdapter, signWithAdapter } from "../../src/testing/signer.js";
import { runCliWithConfig } from "../support/cli-runner.js";
import { createEmptyDatabase } from "../support/databases.js";
import { startHttpServer } from "../support/mock-server.js";

const SECRET = "whsec_drill";

function runDrill(url: string, ...flags: string[]) {
  const command = `drill --url ${url}/webhooks/shop --report ${url}/report --provider payrequest --secret ${SECRET}`;
  return runCliWithConfig(undefined, ...command.split(" "), "--quiet", "20ms", "--wait", "2s", ...flags);
}
const getCaseNames = (stdout: string, result: string) =>
  JSON.parse(stdout)
    .rows.filter((row) => row.result === result)
    .map((row) => row.case);
const getReferenceParam = (path: string) => new URL(path, "http://localhost").searchParams.get("reference");

it.each(["payrequest", "stripe"])("paidonce passes every case for %s", async (provider) => {
  const effects: string[] = [];
  const paidonce = createPaidOnce({
    ...createEmptyDatabase("sqlite"),
    log: "silent",
    sources: { shop: { provider, secrets: [SECRET], mode: "test" } },
    destinations: { default: { handler: ({ order }) => effects.push(order.reference) } },
  });
  onTestFinished(() => paidonce.stop());
  await paidonce.start();
  const url = await startHttpServer(async (request, response) => {
    if (request.url.startsWith("/webhooks")) return paidonce.nodeHandler(request, response);
    if (request.url === "/restart") await paidonce.stop().then(() => paidonce.start());
    if (request.url === "/order")
      await json(request).then(({ reference, ...terms }: never) => paidonce.orders.put(reference, terms));
    const reference = getReferenceParam(request.url);
    const records = (await paidonce.payments.list()).data.filter((payment) => payment.reference === reference);
    response.end(
      JSON.stringify({ records: records.length, effects: effects.filter((effect) => effect === reference).length }),
    );
  });
  const hooks = ["--create-order", `${url}/order`, "--restart", `${url}/restart`];
  const { code, stdout } = await runDrill(url, "--provider", provider, ...hooks, "--json");
  expect([getCaseNames(stdout, "failed"), getCaseNames(stdout, "passed").length, code]).toEqual([[], 9, 0]);
});

/** A check-then-insert receiver that deduplicates on `getKey(payment)`, and awaits `beforeInsert` between the two steps. */
function startNaiveReceiver(getKey: (payment) => unknown, beforeInsert = async () => {}) {
  const seenKeys = new Set();
  const delivered: string[] = [];
  return startHttpServer(async (request, response) => {
    if (request.method === "GET") {
      const count = delivered.filter((reference) => reference === getReferenceParam(request.url)).length;
      return response.end(`${count}|${count}\n`);
    }
    const body = Buffer.from(await text(request));
    if (!verifyRequest({ headers: request.headers as never, query: "", body }, [SECRET]).ok)
      return response.writeHead(401).end();
    const { data } = JSON.parse(String(body));
    if (!seenKeys.has(getKey(data))) {
      await beforeInsert();
      seenKeys.add(getKey(data));
      delivered.push(data.description);
    }
    response.end();
  });
}

it("fails a receiver that checks and then inserts", async () => {
  const simulateQueryLatency = () => new Promise<void>((resolve) => setTimeout(resolve, 30));
  const { code, stdout } = await runDrill(await startNaiveReceiver(({ id }) => id, simulateQueryLatency), "--json");
  expect([getCaseNames(stdout, "failed"), code]).toEqual([["concurrency"], 1]);
  expect(getCaseNames(stdout, "not judged")).toEqual(["unknown reference", "wrong amount", "interruption"]);
});

it("fails a receiver that deduplicates on the link, and counts the cases that did not run", async () => {
  const { code, stdout } = await runDrill(await startNaiveReceiver((payment) => payment.payment_link_id));
  expect(stdout.split("\n").filter((line) => line.includes("failed"))).toEqual([
    expect.stringMatching(/^second purchase +failed .*has 0 records, 0 effects/),
  ]);
  expect([stdout, code]).toEqual([expect.stringContaining("3 of 9 cases could not be judged"), 1]);
});

it("skips the other cases if the baseline fails, and accepts a command as a hook", async () => {
  const url = await startHttpServer((_, response) => response.writeHead(401).end());
  const { code, stdout } = await runDrill(url, "--report", 'test -n "$DRILL_REFERENCE" && echo 0 0', "--json");
  expect([getCaseNames(stdout, "failed"), getCaseNames(stdout, "not judged").length, code]).toEqual([
    ["one payment"],
    8,
    1,
  ]);
});

it("recognizes only loopback hosts as loopback", () => {
  const loopbackHosts = ["localhost", "127.0.0.1", "127.1", "[::1]"];
  const hosts = [...loopbackHosts, "localhost.example", "127.0.0.1.example", "shop.example"];
  expect(hosts.filter((host) => isLoopback(new URL(`http://${host}/`)))).toEqual(loopbackHosts);
});

it("requires confirmation for an address that it does not recognize as loopback", async () => {
  let requestCount = 0;
  const url = await startHttpServer((_, response) => response.end(`${++requestCount} 0`));
  // The same loopback server, as an IPv4-mapped address, which `isLoopback` does not match.
  const { code, stderr } = await runDrill(url.replace("127.0.0.1", "[::ffff:127.0.0.1]"));
  expect([code, stderr, requestCount]).toEqual([2, expect.stringContaining("Add --yes"), 0]);
});

it.each([
  { provider: "paddle", secrets: ["pdl_ntfset_x"] },
  { provider: "uugate", secrets: ["x"], paidStatuses: ["completed"] },
  { provider: "adyen", secrets: ["ab".repeat(32)], account: "Shop", capture: "automatic" },
  { provider: "redsys", secrets: ["A".repeat(32)] },
])("builds invalid requests for $provider, whether its signature is in a header or the body", async (source) => {
  const adapter = createAdapter(source);
  const now = Date.now();
  const sign = (amount: string) =>
    signWithAdapter(adapter, { id: "123456789012", amount, currency: "EUR", network: "TRON" }, now);
  expect(await createTamperedRequests(adapter, sign("1"), sign("2"), now)).toHaveLength(1);
  expect((await createMalformedRequests(adapter, sign("1"), now)).length).toBeGreaterThanOrEqual(3);
});
