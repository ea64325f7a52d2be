// Chain data is only displayed. It is never recorded, and never credits a wallet.

import { z } from "zod";
import type { Settings } from "../../../config/settings.js";
import type { Payment } from "../../../domain/model/rows.js";
import { type Amount, formatMoney, fromMinorUnits, sumAmounts } from "../../../domain/money/amount.js";
import { TimeoutError, withDeadline } from "../../../util/deadline.js";
import { createRpcClient, hexQuantitySchema, type RpcClient, RpcError } from "../chain-rpc.js";
import { parseTxHash } from "../search.js";

/** keccak256("Transfer(address,address,uint256)"), and the selector of `decimals()`: both from ERC-20. */
const TRANSFER_TOPIC = "0xddf252ad1be2c89b69c2b068fc378daa952ba7f163c4a11628f55a4df523b3ef";
const DECIMALS_SELECTOR = "0x313ce567";
const MAX_TRANSFERS = 20;
const ADDRESS_PATTERN = /^0x[\da-f]{40}$/i;
const WORD_PATTERN = /^0x[\da-f]{64}$/;

const lowerCaseSchema = z.string().transform((text) => text.toLowerCase());
const receiptSchema = z.object({
  status: hexQuantitySchema,
  blockNumber: hexQuantitySchema,
  logs: z.array(
    z.object({
      address: lowerCaseSchema.pipe(z.string().regex(ADDRESS_PATTERN)),
      topics: z.array(lowerCaseSchema),
      data: lowerCaseSchema,
    }),
  ),
});

interface Transfer {
  contract: string;
  /** The configured name of the contract. Null for any other contract, whatever its own symbol. */
  token: string | null;
  recipient: string;
  /** In the contract's smallest unit. */
  units: string;
  amount: Amount | null;
}

export interface ChainView {
  network: string;
  txHash: string;
  status: "found" | "reverted" | "unmined" | "not_found" | "failed";
  detail: string | null;
  confirmations: number | null;
  transfers: Transfer[];
  differences: string[];
}

/** Looks up the payment's transaction on its network. Without a payment, looks up `text` on every configured chain. */
export async function fetchChainViews(
  { chains, http, clock }: Settings,
  text: string,
  payment: Payment | undefined,
  timeoutMs: number,
): Promise<ChainView[]> {
  const hex = parseTxHash(payment ? (payment.txHash ?? "") : text);
  if (!hex) return [];
  const txHash = `0x${hex}`;
  const views = Object.entries(chains)
    .filter(([network]) => !payment?.network || payment.network.toLowerCase() === network.toLowerCase())
    .map(async ([network, { rpcUrl, tokens }]): Promise<ChainView> => {
      const emptyView = { network, txHash, detail: null, confirmations: null, transfers: [], differences: [] };
      const rpc = createRpcClient(http, rpcUrl, timeoutMs);
      try {
        const view = await withDeadline(clock, timeoutMs, () => fetchTransaction(rpc, txHash, tokens, payment));
        return { ...emptyView, ...view };
      } catch (error) {
        if (!(error instanceof RpcError || error instanceof TimeoutError)) throw error;
        return { ...emptyView, status: "failed", detail: error.message };
      }
    });
  return Promise.all(views);
}

async function fetchTransaction(
  rpc: RpcClient,
  txHash: string,
  tokens: Record<string, string>,
  payment: Payment | undefined,
): Promise<Pick<ChainView, "status"> & Partial<ChainView>> {
  const receipt = await rpc("eth_getTransactionReceipt", [txHash], receiptSchema.nullable());
  if (!receipt) {
    const transaction = await rpc("eth_getTransactionByHash", [txHash], z.object({}).nullable());
    return { status: transaction ? "unmined" : "not_found" };
  }
  const height = await rpc("eth_blockNumber", [], hexQuantitySchema);
  // Behind a load balancer, the node that returns the height may lag the one that returned the receipt.
  const confirmations = Math.max(1, Number(height - receipt.blockNumber) + 1);
  if (receipt.status === 0n) return { status: "reverted", confirmations };

  const providerKeys = payment?.providerKeys ?? [];
  const depositAddresses = providerKeys.filter((key) => ADDRESS_PATTERN.test(key)).map((key) => key.toLowerCase());
  const tokenByContract = new Map(
    Object.entries(tokens).map(([name, contract]) => [contract.toLowerCase(), name.toUpperCase()]),
  );
  // An ERC-721 transfer has the same first topic, but four topics.
  const allTransfers = receipt.logs
    .filter(({ topics, data }) => topics[0] === TRANSFER_TOPIC && topics.length === 3 && WORD_PATTERN.test(data))
    .map(({ address, topics, data }): Transfer => {
      const [token, recipient] = [tokenByContract.get(address) ?? null, `0x${topics[2]?.slice(-40)}`];
      return { contract: address, token, recipient, units: `${BigInt(data)}`, amount: null };
    });
  // An exchange may pay hundreds of recipients in one transaction, so the relevant transfers go first.
  const getRank = ({ recipient, token }: Transfer): number =>
    (depositAddresses.includes(recipient) ? 0 : 2) + (token ? 0 : 1);
  const transfers = allTransfers.sort((a, b) => getRank(a) - getRank(b)).slice(0, MAX_TRANSFERS);
  const contracts = [...new Set(transfers.map(({ contract }) => contract))];
  const decimals = await Promise.all(contracts.map((contract) => fetchDecimals(rpc, contract)));
  for (const transfer of transfers) {
    const exponent = decimals[contracts.indexOf(transfer.contract)];
    transfer.amount = exponent === undefined ? null : (fromMinorUnits(transfer.units, exponent) ?? null);
  }
  const configuredTokens = [...tokenByContract.values()];
  const differences = payment ? compareTransfers(payment, depositAddresses, transfers, configuredTokens) : [];
  return { status: "found", confirmations, transfers, differences };
}

/** `decimals()` is optional in ERC-20, and one token's value can differ between chains. */
function fetchDecimals(rpc: RpcClient, to: string): Promise<number | undefined> {
  return rpc("eth_call", [{ to, data: DECIMALS_SELECTOR }, "latest"], hexQuantitySchema).then(Number, () => undefined);
}

function compareTransfers(
  { amount, currency }: Payment,
  depositAddresses: string[],
  transfers: Transfer[],
  configuredTokens: string[],
): string[] {
  if (currency === null) return [];
  if (!configuredTokens.includes(currency))
    return [`No contract is configured for ${currency}, so the token was not checked.`];
  const tokenTransfers = transfers.filter(({ token }) => token === currency);
  if (tokenTransfers.length === 0) return [`The transaction moves no ${currency} of the configured contract.`];
  const hasAddress = depositAddresses.length > 0;
  const received = tokenTransfers.filter(({ recipient }) => !hasAddress || depositAddresses.includes(recipient));
  if (received.length === 0) return [`No ${currency} went to the payment's address, ${depositAddresses.join(" or ")}.`];
  const unchecked = hasAddress ? [] : ["The payment names no address, so the recipient was not checked."];
  const amounts = received.flatMap((transfer) => transfer.amount ?? []);
  if (amounts.length < received.length)
    return [...unchecked, "The token's decimals could not be read, so the amount was not checked."];
  if (amount === null || amounts.includes(amount) || sumAmounts(amounts) === amount) return unchecked;
  const [onChain, reported] = [sumAmounts(amounts), amount].map((value) => formatMoney(value, currency));
  return [...unchecked, `The chain shows ${onChain}; the provider reported ${reported}.`];
}
