destinations:
  default:
    url: https://shop.example/fulfil
    secret: "${FULFIL_SECRET}"
    guarantee: idempotent
