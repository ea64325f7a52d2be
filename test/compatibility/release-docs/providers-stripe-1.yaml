sources:
  cards:
    provider: stripe
    secrets: ["${STRIPE_WEBHOOK_SECRET}"] # list both while you roll a secret
    api: { key: "${STRIPE_API_KEY}" } # optional
    # reference: client_reference_id        # or metadata.NAME
    # mode: test                            # for a sandbox; events of the other mode change nothing
    # account: acct_…                       # a connected account; never your own account's id
