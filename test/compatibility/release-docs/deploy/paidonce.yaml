# yaml-language-server: $schema=../paidonce.schema.json
# For compose.yaml. ${NAME} is read from the container's environment.
database: "postgres://paidonce:${POSTGRES_PASSWORD}@postgres/paidonce"
listen: 0.0.0.0:8787

apiKeys:
  ops: { key: "${PAIDONCE_KEY}" }

sources:
  cards:
    provider: stripe
    secrets: ["${STRIPE_WEBHOOK_SECRET}"]
    api: { key: "${STRIPE_API_KEY}" }

destinations:
  default:
    url: "${FULFIL_URL}"
    secret: "${FULFIL_SECRET}"
    # guarantee: idempotent   # only if the shop ignores a key that it has seen before
