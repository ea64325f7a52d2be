sources:
  shop:
    provider: payrequest
    secrets: ["${PAYREQUEST_SECRET}"]
    api: { key: "${PAYREQUEST_TOKEN}" } # turns recovery on
