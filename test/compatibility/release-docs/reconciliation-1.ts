const report = await paidonce.reconcile({ from: "2027-01-01T00:00:00Z", to: "2027-02-01T00:00:00Z" });
if (!report.ok) console.log(report.paidNotDelivered.rows);

const { data, next } = await paidonce.reconcileRows("held", { currency: "EUR" });
await paidonce.reconcile({ source: "cards", statement: createReadStream("january.csv") });
