// The only file of the simulation that imports paidonce. It loads dist/, so that Node runs the code that is shipped.
import { Application } from "../../dist/app/application.js";
import { createFacade } from "../../dist/paidonce.js";

export { NotDone, Refused } from "../../dist/index.js";
export { ProviderApiError } from "../../dist/providers/provider.js";
export { openStore } from "../../dist/store/open.js";
export { markRestored } from "../../dist/store/queries/restore.js";

/** Creates a paidonce on the store that `getStore` returns. Call `open` before `paidonce.start()`. */
export function createInstance(options, getStore) {
  const application = new Application(options, { openStore: async () => getStore() });
  return {
    paidonce: createFacade(application),
    async open({ generateId, runsPeriodicJobs }) {
      const { config } = await application.open();
      config.newId = generateId;
      if (!runsPeriodicJobs) application.periodicJobs = [];
    },
  };
}
