import { z } from "zod";
import type { Settings } from "../../../config/settings.js";
import { createRpcClient, hexQuantitySchema, RpcError } from "../chain-rpc.js";
import { type Check, createFinding, createOkCheck } from "./check.js";

/** A node of the wrong network would report every transaction as unknown. A missing contract detects that. */
export function checkChains({ chains, http }: Settings, timeoutMs: number): Promise<Check[]> {
  const checks = Object.entries(chains).map(async ([network, { rpcUrl, tokens }]) => {
    const name = `chains.${network}`;
    const rpc = createRpcClient(http, rpcUrl, timeoutMs);
    try {
      const chainId = await rpc("eth_chainId", [], hexQuantitySchema);
      for (const [token, contract] of Object.entries(tokens)) {
        if ((await rpc("eth_getCode", [contract, "latest"], z.string())) !== "0x") continue;
        const advice = "Check the address, and the network of rpcUrl.";
        return createFinding(name, `Chain ${chainId} has no contract at tokens.${token}. ${advice}`);
      }
      return createOkCheck(name, `The node serves chain ${chainId}, which has every configured contract.`);
    } catch (error) {
      if (!(error instanceof RpcError)) throw error;
      return createFinding(name, error.message);
    }
  });
  return Promise.all(checks);
}
