import { parseEnv } from "node:util";
import { expect, inject, test } from "vitest";
import { findFreePort } from "../../../scripts/free-port.ts";
import { createEnvWithoutToolchain } from "./no-toolchain.js";
import { createProject } from "./project.js";
import { expectAppToWork, getToolPath } from "./user-app.js";

const PAIDONCE_COMMAND = ["npx", "--no", "paidonce"];

test("publint reports no problem in the tarball", async () => {
  expect(await createProject().run([getToolPath("publint"), "run", inject("tarball"), "--strict"])).toContain(
    "All good",
  );
});

test("`npm start` serves from a fresh clone, with no Python, make or compiler", async () => {
  const project = createProject();
  const { env, hasNodeGypRun } = createEnvWithoutToolchain();
  await project.run(["git", "clone", inject("source"), "clone"]);
  const address = `127.0.0.1:${await findFreePort()}`;
  await project.run(["npm", "--prefix", "clone", "run", "prestart"], env);
  await project.run(["node", "clone/dist/cli/main.js", "init", "--config", "clone/paidonce.yaml"], env);
  project.write("clone/paidonce.yaml", project.read("clone/paidonce.yaml").replace("127.0.0.1:8787", address));
  await project.serve(["npm", "--prefix", "clone", "start"], `http://${address}/readyz`, env);
  expect((await fetch(`http://${address}/readyz`)).status).toBe(200);
  expect(hasNodeGypRun()).toBe(false);
});

test.for(["tarball", "gitUrl"])(
  "installed from a %s, the server and the library deliver once",
  async (specifierKind) => {
    const project = createProject("test/e2e/package/app");
    const { env, hasNodeGypRun } = createEnvWithoutToolchain();
    await project.run(["npm", "install", inject(specifierKind), "@types/node@26"], env);
    // From a lock file, npm runs node-gyp unless the app has the `allowScripts` entry of docs/deploying.md.
    if (specifierKind === "tarball") await project.run(["npm", "ci"], env);
    expect(hasNodeGypRun()).toBe(false);
    expect(JSON.parse(project.read("node_modules/paidonce/paidonce.schema.json")).title).toBe("paidonce.yaml");

    const address = `127.0.0.1:${await findFreePort()}`;
    await project.run([...PAIDONCE_COMMAND, "init"]);
    project.write("paidonce.yaml", project.read("paidonce.yaml").replace("127.0.0.1:8787", address));
    const server = await project.serve([...PAIDONCE_COMMAND, "serve"], `http://${address}/readyz`);

    const sendResult = JSON.parse(await project.run([...PAIDONCE_COMMAND, "send", "shop", "--times", "5", "--json"]));
    expect(sendResult.statuses).toEqual([200, 200, 200, 200, 200]);
    const headers = { authorization: `Bearer ${parseEnv(project.read(".env")).PAIDONCE_KEY}` };
    const listOrders = async () => (await (await fetch(`http://${address}/v1/orders`, { headers })).json()).data;
    await expect.poll(listOrders).toMatchObject([{ status: "fulfilled", tasks: [{ status: "done", attempts: 1 }] }]);
    expect(await (await fetch(`http://${address}/console`)).text()).toContain("<form");
    await server.stop();

    await expectAppToWork(project, "app.db");
  },
);
