sources:
  mollie:
    provider: mollie
    api: { key: "${MOLLIE_API_KEY}" }
    # secrets: ["${MOLLIE_WEBHOOK_SECRET}"]
