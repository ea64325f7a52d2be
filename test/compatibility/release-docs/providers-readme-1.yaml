api: { key: "${MOLLIE_API_KEY}", rateLimit: { requests: 50, per: 1s } }
