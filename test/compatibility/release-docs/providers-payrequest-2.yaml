api:
  key: "${PAYREQUEST_TOKEN}"
  parameters: { from: NAME, to: NAME }
  lookBack: 30d # the default: the longest time from starting a payment to paying it
