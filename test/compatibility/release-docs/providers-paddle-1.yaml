sources:
  paddle:
    provider: paddle
    secrets: ["${PADDLE_WEBHOOK_SECRET}"]
    api: { key: "${PADDLE_API_KEY}" }
