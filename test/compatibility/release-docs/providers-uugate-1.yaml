sources:
  usdt:
    provider: uugate
    secrets: ["${UUGATE_CALLBACK_SECRET}"]
    paidStatuses: [completed] # required; these values are examples
    unpaidStatuses: [confirming]
    fields: {
        id: orderNo,
        reference: merchantOrderNo,
        amount: amount,
        currency: tokenSymbol,
        network: chainCode,
        status: status,
        providerKey: address,
      } # the defaults
