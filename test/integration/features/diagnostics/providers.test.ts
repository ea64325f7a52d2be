import { expect, onTestFinished, test } from "vitest";
import { createEmptyDatabase } from "../../../support/databases.js";
import { startHttpServer } from "../../../support/mock-server.js";
import type { ProviderFixture } from "../../../support/providers/provider-fixture.js";
import { openTestApp } from "../../../support/test-app.js";

const modules = import.meta.glob<{ providerFixtures?: ProviderFixture[] }>("../../../support/providers/*/fixture.ts", {
  eager: true,
});
const providerFixtures = Object.values(modules).flatMap(({ providerFixtures = [] }) => providerFixtures);

test.each(providerFixtures)(
  "doctor probes a $name source, and passes the API check only if the provider responds",
  async ({ open }) => {
    const fixture = await open();
    let closed: unknown;
    const closeFixture = async () => {
      closed ??= fixture.close?.();
      await closed;
    };
    onTestFinished(closeFixture);
    const sources = { shop: fixture.createSource([fixture.secrets[0]]) };
    const { paidonce } = await openTestApp({ ...createEmptyDatabase("sqlite"), sources, start: false });
    const url = await startHttpServer(paidonce.nodeHandler);
    const getCheck = async (name: string) =>
      (await paidonce.doctor({ url })).checks.find((candidate) => candidate.name === `sources.shop.${name}`);

    expect(await getCheck("url")).toMatchObject({ status: "ok" });
    const apiCheck = await getCheck("api");
    if (!apiCheck) return expect((await getCheck("recovery")).detail).toContain("cannot ask its provider");
    expect(apiCheck).toMatchObject({ status: "ok" });
    await closeFixture();
    expect(await getCheck("api")).toMatchObject({ status: "finding" });
  },
);
