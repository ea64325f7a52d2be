const { added, unchanged, skipped, notices } = await paidonce.import("orders", createReadStream("open-orders.csv"), {
  timeZone: "Europe/Madrid",
  dryRun: true,
});
