sources:
  paypal:
    provider: paypal
    secrets: ["${PAYPAL_WEBHOOK_ID}"] # the id that PayPal gave the webhook
    api: { clientId: "${PAYPAL_CLIENT_ID}", key: "${PAYPAL_CLIENT_SECRET}" }
    account: EXMPL2345MRCH # your merchant id
    # mode: test                         # the sandbox
    # reference: custom_id               # or invoice_id; set it on the order's purchase unit
