import { expect, it, onTestFinished, vi } from "vitest";
import { classifyResponse } from "../../../../src/features/delivery/response.js";
import { createHttpClient } from "../../../../src/util/http-client.js";
import { START_TIME } from "../../../support/clock.js";
import { startHttpServer } from "../../../support/mock-server.js";

const classify = (status: number, headers: Record<string, string | string[]>, body = "", truncated = false) =>
  classifyResponse({ status, headers, body: Buffer.from(body), truncated }, START_TIME);
const HTML = { "content-type": "text/html; charset=UTF-8" };

it.each(["", "\n", "OK", "[accepted]", "true", "OK, no error", "error=0", '{"error":null,"note":"Fatal error"}', "[]"])(
  "200 with %j is done, although PHP labels it text/html",
  (body) => expect(classify(200, HTML, body).outcome).toBe("done"),
);

it.each([
  "\nFatal error: Uncaught Error: Call to undefined function issue() in /srv/fulfil.php:3\nStack trace:\n#0 {main}",
  "Fatal error: Allowed memory size exhausted in /a.php on line 3",
  'Parse error: syntax error, unexpected token ";" in /a.php on line 3',
  '{"ok":true}\nPHP Fatal error:  Maximum execution time exceeded',
  '\nWarning: Undefined array key "order" in /a.php on line 3\nOK',
  "Error establishing a database connection",
  "TypeError: order is undefined",
  "Briefly unavailable for scheduled maintenance.",
  "<br />\n<b>Fatal error</b>",
])("200 with %j is in doubt, whatever its type", (body) => {
  expect([classify(200, HTML, body).outcome, classify(200, {}, body).outcome]).toEqual(["in_doubt", "in_doubt"]);
});

it("200 with long text/html is in doubt, unless it is JSON that was truncated", () => {
  expect(classify(200, HTML, "We will be back soon. ".repeat(10)).outcome).toBe("in_doubt");
  expect(classify(200, HTML, `{"items":[${"1,".repeat(100)}`, true).outcome).toBe("done");
});

it.each([
  ["120", 120_000],
  [["3", "4"], 3000],
  ["Sat, 02 Jan 2027 10:00:30 GMT", 30_000],
  ["Saturday, 02-Jan-27 10:00:30 GMT", 30_000],
  ["Sat Jan  2 10:00:30 2027", 30_000],
  ["Sat, 02 Jan 2027 09:00:00 GMT", undefined],
  ["soon", undefined],
])("429 with Retry-After %j is not done", (value, retryAfterMs) => {
  expect(classify(429, { "retry-after": value })).toEqual({ outcome: "not_done", detail: "HTTP 429", retryAfterMs });
});

it.each([{}, { "keep-alive": "timeout=60" }])(
  "a connection is reused at once, but not after 300 ms (%j)",
  async (headers) => {
    const ports: number[] = [];
    const url = await startHttpServer((request, response) => {
      ports.push(request.socket.remotePort);
      response.writeHead(200, { connection: "keep-alive", ...headers }).end();
    });
    const http = createHttpClient();
    onTestFinished(() => http.close());
    let now = 0;
    const clock = vi.spyOn(performance, "now").mockImplementation(() => now);
    onTestFinished(() => clock.mockRestore());
    for (now of [0, 0, 300]) {
      await http.send({ url: new URL(url), method: "POST", headers: {}, timeoutMs: 10_000, maxBytes: 100 });
      await new Promise(setImmediate);
    }
    expect([ports[1] === ports[0], ports[2] === ports[1]]).toEqual([true, false]);
  },
);
