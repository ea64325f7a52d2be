sources:
  gateway:
    provider: custom
    secrets: ["${GATEWAY_SECRET}"]
    preset: standard-webhooks # or describe a `signature`
    fields:
      { id: data.id, status: data.status, amount: data.amount, currency: data.currency, reference: data.metadata.order }
    amountUnit: minor # 1990 means 19.90
    paymentTypes: [payment.updated]
    paidStatuses: [succeeded]
    unpaidStatuses: [pending, processing]
