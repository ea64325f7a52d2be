chains:
  ETH:
    rpcUrl: "${ETH_RPC_URL}" # never shown, since it often holds a key
    tokens: { USDT: "${ETH_USDT_CONTRACT}" } # the address that the token's issuer publishes
