destinations:
  pager:
    url: https://ops.example/paidonce-alerts
    secret: "${PAGER_SECRET}"
    types: [alert]
    guarantee: idempotent # retries after a timeout; at worst you are told twice
