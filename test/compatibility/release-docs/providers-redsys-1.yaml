sources:
  tpv:
    provider: redsys
    secrets: ["${REDSYS_SECRET}"]
    account: "999008881"
    terminal: 1
