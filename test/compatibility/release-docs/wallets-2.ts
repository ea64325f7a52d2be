await paidonce.wallets.debit("user-7", "render-job-1093", { amount: "12", unit: "credits" });
const { balances } = await paidonce.wallets.get("user-7");
const { data: entries } = await paidonce.wallets.entries("user-7");
