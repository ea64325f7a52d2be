const { data: reviews } = await paidonce.reviews.list({ status: "open" });
for (const { id } of reviews.filter(({ reason }) => reason === "order_expired")) {
  const decision = { action: "accept", note: "Paid a minute late" } as const;
  const { changes, token } = await paidonce.reviews.resolve(id, decision, { preview: true });
  console.log(changes);
  await paidonce.reviews.resolve(id, { ...decision, token });
}
