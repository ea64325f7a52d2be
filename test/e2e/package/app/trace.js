// With `node --import`, writes the URL of each module that is loaded to loaded.txt.
import { appendFileSync } from "node:fs";
import { registerHooks } from "node:module";

registerHooks({
  load(url, context, nextLoad) {
    appendFileSync("loaded.txt", `${url}\n`);
    return nextLoad(url, context);
  },
});
