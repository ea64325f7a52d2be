sources:
  adyen:
    provider: adyen
    secrets: ["${ADYEN_HMAC_KEY}"]
    account: ExampleShopES
    capture: automatic
