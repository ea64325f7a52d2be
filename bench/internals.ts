// The only file of the benchmark that imports paidonce's internal modules. The `features` and `large` scenarios and
// files.ts use it, so they require a build with the same module layout as this checkout.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Fact } from "../dist/index.js";
import type { Options, PaidOnce } from "./build.ts";

export interface InternalApp {
  paidonce: PaidOnce;
  /** Records `facts` without a webhook, including statuses and refunds that the provider sends no webhook for. */
  recordFacts(source: string, facts: Fact[], via: "sync" | "webhook"): Promise<unknown>;
  listPeriodicJobs(): Promise<readonly { name: string; run(signal: AbortSignal): Promise<unknown> }[]>;
}

/** With `delivers: false`, tasks are created and stay pending. */
export async function createInternalApp(
  build: string,
  options: Options,
  { delivers = true } = {},
): Promise<InternalApp> {
  const importModule = (path: string) => import(pathToFileURL(join(build, "dist", path)).href);
  const { Application }: typeof import("../dist/app/application.js") = await importModule("app/application.js");
  const { recordFacts }: typeof import("../dist/domain/payments/record.js") =
    await importModule("domain/payments/record.js");
  const { createFacade }: typeof import("../dist/paidonce.js") = await importModule("paidonce.js");

  const application = new Application(options, { delivers });
  return {
    paidonce: createFacade(application),
    recordFacts: async (source, facts, via) =>
      (await application.open()).execute(recordFacts(source, facts, via), { background: true }),
    listPeriodicJobs: () => application.open().then(() => application.periodicJobs),
  };
}
