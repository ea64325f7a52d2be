database: ./paidonce.db
apiKeys:
  ops: { key: "${PAIDONCE_KEY}" }
sources:
  shop:
    provider: payrequest
    secrets: ["${PAYREQUEST_SECRET}"]
    api: { key: "${PAYREQUEST_TOKEN}" }
destinations:
  default: { url: "https://shop.example/fulfil", secret: "${FULFIL_SECRET}", guarantee: idempotent }
offers:
  pro-licence: { source: shop, providerKey: "42", amount: "29.00", currency: EUR }
