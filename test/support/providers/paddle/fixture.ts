import type { ProviderFixture } from "../provider-fixture.js";
import { createPaddleAdapter, signEvent } from "./events.js";
import { API_KEY, startPaddleMock } from "./mock.js";

export const providerFixtures: ProviderFixture[] = [
  {
    name: "paddle",
    async open() {
      const mock = await startPaddleMock();
      return {
        secrets: ["pdl_ntfset_old_secret", "pdl_ntfset_new_secret", "pdl_ntfset_stranger"],
        createSource: (secrets) => ({ provider: "paddle", secrets, api: { key: API_KEY, url: mock.url } }),
        sign(sample, secret, now) {
          const request = createPaddleAdapter({ secrets: [secret] }).sign(sample, now);
          const { data } = JSON.parse(String(request.body));
          if (mock.transactions.get(data.id)?.status !== "completed") mock.transactions.set(data.id, data);
          return request;
        },
        tamper: (request) => ({
          ...request,
          body: Buffer.from(String(request.body).replace('"total":"', '"total":"1')),
        }),
        createMalformedRequests(request) {
          const { "paddle-signature": good, ...headers } = request.headers;
          const [ts, h1] = good.split(";");
          const bad = [
            "",
            ts,
            h1,
            good.slice(0, -2),
            `${good}00`,
            `${ts};h1=${"z".repeat(64)}`,
            `${ts},${h1}`,
            `ts=x;${h1}`,
          ];
          return [headers, ...bad.map((value) => ({ ...headers, "paddle-signature": value }))].map((changed) => ({
            ...request,
            headers: changed,
          }));
        },
        createUnknownEvent: (secret, now) => ({
          ...signEvent("something.new", { id: "new_1" }, now, secret),
          paymentId: "",
        }),
        close: mock.close,
      };
    },
  },
];
