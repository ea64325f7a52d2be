// 50 euros buy 500 credits.
await paidonce.orders.put("pack-81", {
  amount: "50.00",
  currency: "EUR",
  credit: { wallet: "user-7", amount: "500", unit: "credits" },
});

// Whatever arrives at this address, from 5 USDT up, however often.
await paidonce.offers.put("deposit-user-7", {
  source: "usdt",
  providerKey: "TXYZ-user-7s-address",
  minAmount: "5",
  currency: "USDT",
  network: "TRON",
  credit: { wallet: "user-7" },
});
