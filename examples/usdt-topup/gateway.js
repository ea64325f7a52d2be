// UUGate's API paths and request signature are unpublished, so these two calls go to a service of your own, which holds
// UUGate's SDK and each merchant's API key. The paths are this example's. You can instead call the SDK here.

async function callGateway(merchant, path, body, signal = AbortSignal.timeout(10_000)) {
  const response = await fetch(`${process.env.GATEWAY_URL}/${merchant}/${path}`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
    signal,
  });
  // An empty list would mean "nothing is missing", so a failure must throw.
  if (!response.ok) throw new Error(`Gateway request ${path} failed with status ${response.status}.`);
  return response.json();
}

/** The user's own TRON deposit address, as `{ address }`. It is never given to anyone else. */
export const getDepositAddress = (merchant, user) => callGateway(merchant, "addresses", { user });

/** `query` is `{ reference }`, `{ id }` or `{ since }`. Returns payments in the callback format, with string amounts. */
export const findPayments = (merchant, query, signal) => callGateway(merchant, "payments", query, signal);
