# yaml-language-server: $schema=./node_modules/paidonce/paidonce.schema.json
database: ./paidonce.db
listen: "${PAIDONCE_LISTEN}"

apiKeys:
  ops: { key: "${PAIDONCE_KEY}" }

sources:
  shop:
    provider: payrequest
    mode: "${PAYREQUEST_MODE}"
    secrets: ["${PAYREQUEST_SECRET}"]
    # Finds the payments whose webhooks were lost.
    api: { key: "${PAYREQUEST_TOKEN}", url: "${PAYREQUEST_URL}" }

# One payment link, paid by many buyers. Each payment creates its own order.
offers:
  pro-licence: { source: shop, providerKey: "42", amount: "29.00", currency: EUR, data: { product: pro } }

destinations:
  default:
    url: "${SHOP_URL}/fulfil.php"
    secret: "${FULFIL_SECRET}"
    # If a response is lost, query verifyUrl before retrying.
    guarantee: verify
    verifyUrl: "${SHOP_URL}/fulfil.php?verify"
