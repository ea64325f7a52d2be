sources:
  mp:
    provider: mercadopago
    secrets: ["${MERCADOPAGO_WEBHOOK_SECRET}"] # the secret signature
    api: { key: "${MERCADOPAGO_ACCESS_TOKEN}" }
    account: "55501234" # your user id: the collector_id of your payments
    # reference: external_reference               # or metadata.NAME
