// UUGate's API paths and request signature are unpublished, so these two calls go to a service of your own, which holds
// UUGate's SDK and each merchant's API key. The paths are this example's. You can as well call the SDK here.

async function call(merchant, path, body, signal = AbortSignal.timeout(10_000)) {
  const response = await fetch(`${process.env.GATEWAY_URL}/${merchant}/${path}`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
    signal,
  });
  // An empty list would mean "nothing is missing", so a failure must throw.
  if (!response.ok) throw new Error(`The gateway answered ${response.status}.`);
  return response.json();
}

/** The user's own TRON deposit address, as `{ address }`. It is never given to anyone else. */
export const depositAddress = (merchant, user) => call(merchant, "addresses", { user });

/** Answers `{ reference }`, `{ id }` or `{ since }` with payments shaped like callbacks, their amounts as strings. */
export const findPayments = (merchant, question, signal) => call(merchant, "payments", question, signal);
