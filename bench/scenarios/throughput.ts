import { measureThroughput, printThroughput } from "../harness/throughput.ts";
import type { Scenario } from "./scenario.ts";

export const throughput: Scenario = {
  description: "payments received and fulfilled per second (the default)",
  isDefaultTarget: () => true,
  async run(targets, options) {
    const results = await measureThroughput(targets, options);
    printThroughput(results, options);
    return { results };
  },
};
