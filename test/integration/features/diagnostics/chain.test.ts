import { afterAll, beforeAll, expect, test } from "vitest";
import { findFreePort } from "../../../../scripts/free-port.ts";
import { startHttpServer } from "../../../support/mock-server.js";
import { describeEachStore } from "../../../support/test-app.js";
import { dumpTables, postUsdtCallback, startProgram, USDT_SOURCE } from "./fixtures.js";

const [TOKEN, LOOKALIKE, REVERTER, DEPOSIT, OTHER_ADDRESS] = [..."abcde"].map((digit) => `0x${digit.repeat(40)}`);
const toAbiWord = (value: string | number | bigint) => BigInt(value).toString(16).padStart(64, "0");
let rpcUrl: string;
let stopAnvil: () => Promise<void>;

async function callRpc(method: string, ...params: unknown[]) {
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
  const response = await fetch(rpcUrl, { method: "POST", headers: { "content-type": "application/json" }, body });
  const { result, error } = await response.json();
  if (error) throw new Error(error.message);
  return result;
}

const hashKeccak = async (text: string) =>
  (await callRpc("web3_sha3", `0x${Buffer.from(text).toString("hex")}`)).slice(2);

/** A minimal ERC-20 contract. The node computes the selector and the topic, independently of the code under test. */
async function buildTokenBytecode() {
  return [
    // If the selector is that of decimals(), jump to the last line.
    `0x60003560e01c63${(await hashKeccak("decimals()")).slice(0, 8)}14604057`,
    // Else log Transfer(caller, first argument, second argument).
    `602435600052600435337f${await hashKeccak("Transfer(address,address,uint256)")}60206000a300`,
    // Return 6.
    "5b600660005260206000f3",
  ].join("");
}

async function sendTransfer(contract: string, recipient: string, units: number | bigint, mine = true) {
  const [from] = await callRpc("eth_accounts");
  const data = `0xa9059cbb${toAbiWord(recipient)}${toAbiWord(units)}`;
  const hash = await callRpc("eth_sendTransaction", { from, to: contract, data, gas: "0x20000" });
  if (mine) await callRpc("anvil_mine", "0x1");
  return hash as string;
}

beforeAll(async () => {
  const port = await findFreePort();
  const anvil = ["node_modules/@foundry-rs/anvil/bin.mjs", "--host", "127.0.0.1", "--port", `${port}`, "--no-mining"];
  stopAnvil = await startProgram(process.execPath, anvil, port);
  rpcUrl = `http://127.0.0.1:${port}`;
  for (const contract of [TOKEN, LOOKALIKE]) await callRpc("anvil_setCode", contract, await buildTokenBytecode());
  await callRpc("anvil_setCode", REVERTER, "0x60006000fd");
});
afterAll(() => stopAnvil?.());

describeEachStore("the chain's view", (open) => {
  const openWithChain = (url = rpcUrl, contract = `0x${TOKEN.slice(2).toUpperCase()}`) =>
    open({
      sources: { usdt: USDT_SOURCE },
      offers: {
        topup: {
          source: "usdt",
          providerKey: DEPOSIT,
          currency: "USDT",
          network: "ETH",
          minAmount: "1",
          credit: { wallet: "w-1" },
        },
      },
      chains: { eth: { rpcUrl: url, tokens: { USDT: contract } } },
    });
  let orderNo = 0;
  async function getChainView(app, txHash: string, fields = {}) {
    await postUsdtCallback(app, { orderNo: `${++orderNo}`, address: DEPOSIT, txHash, ...fields });
    return (await app.paidonce.why(`${orderNo}`, { ask: true })).chains[0];
  }

  test("returns confirmations, token contract, recipient and the exact amount", async () => {
    const app = await openWithChain();
    const txHash = await sendTransfer(TOKEN, DEPOSIT, 9_007_199_254_740_993n);
    await callRpc("anvil_mine", "0x4");
    expect(await getChainView(app, txHash, { amount: "9007199254.740993" })).toEqual({
      network: "eth",
      txHash,
      status: "found",
      detail: null,
      confirmations: 5,
      transfers: [
        { contract: TOKEN, token: "USDT", recipient: DEPOSIT, units: "9007199254740993", amount: "9007199254.740993" },
      ],
      differences: [],
    });
    expect((await app.paidonce.search(txHash.slice(2).toUpperCase())).payments).toMatchObject([{ txHash }]);
    expect((await app.paidonce.why(txHash)).chains).toEqual([]);
  });

  test("reports a look-alike token, another recipient and another amount", async () => {
    const app = await openWithChain();
    const getDifferences = async (...transferArgs: [string, string, number]) =>
      (await getChainView(app, await sendTransfer(...transferArgs))).differences;
    expect(await getDifferences(LOOKALIKE, DEPOSIT, 25e6)).toEqual([
      "The transaction moves no USDT of the configured contract.",
    ]);
    expect(await getDifferences(TOKEN, OTHER_ADDRESS, 25e6)).toEqual([
      `No USDT went to the payment's address, ${DEPOSIT}.`,
    ]);
    expect(await getDifferences(TOKEN, DEPOSIT, 24e6)).toEqual([
      "The chain shows 24 USDT; the provider reported 25 USDT.",
    ]);
  });

  test("distinguishes reverted, unmined and unknown transactions", async () => {
    const app = await openWithChain();
    expect((await getChainView(app, await sendTransfer(REVERTER, DEPOSIT, 25e6))).status).toBe("reverted");
    expect((await getChainView(app, await sendTransfer(TOKEN, DEPOSIT, 25e6, false))).status).toBe("unmined");
    await callRpc("anvil_mine", "0x1");
    expect((await getChainView(app, `0x${toAbiWord(1)}`)).status).toBe("not_found");
    expect(await getChainView(app, `0x${toAbiWord(2)}`, { chainCode: "TRON" })).toBeUndefined();
  });

  test("a deposit that no provider has reported is shown, and never credited", async () => {
    const app = await openWithChain();
    const txHash = await sendTransfer(TOKEN, DEPOSIT, 25e6);
    await app.waitUntilIdle();
    const before = await dumpTables(app);
    const why = await app.paidonce.why(txHash, { ask: true });
    expect(why.verdict).toMatchObject({
      stage: "never_arrived",
      summary: expect.stringContaining("is on eth, but no provider"),
    });
    expect(why.chains[0].transfers).toMatchObject([{ amount: "25", recipient: DEPOSIT }]);
    expect(await dumpTables(app)).toEqual(before);
  });

  test("never exposes the RPC URL, even when the node echoes it", async () => {
    const node = await startHttpServer(({ url }, response) =>
      response.end(JSON.stringify({ error: { code: -32000, message: `bad key ${url}` } })),
    );
    for (const url of [`${node}/v3/rpc-key`, `http://127.0.0.1:${await findFreePort()}/v3/rpc-key`]) {
      const app = await openWithChain(url);
      const [view, report] = [await getChainView(app, `0x${toAbiWord(1)}`), await app.paidonce.doctor()];
      expect([view.status, report.checks.at(-1).status]).toEqual(["failed", "finding"]);
      expect(JSON.stringify([view, report, app.logEntries])).not.toMatch(/rpc-key|127\.0\.0\.1/);
    }
  });

  test("doctor finds a contract that the node's chain lacks", async () => {
    const getLastCheck = async (app) => (await app.paidonce.doctor()).checks.at(-1);
    expect(await getLastCheck(await openWithChain())).toMatchObject({ name: "chains.eth", status: "ok" });
    expect(await getLastCheck(await openWithChain(rpcUrl, OTHER_ADDRESS))).toMatchObject({
      status: "finding",
      detail: expect.stringContaining("tokens.USDT"),
    });
  });
});
