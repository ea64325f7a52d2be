await paidonce.offers.put("pro-licence", { source: "shop", providerKey: "42", amount: "29.00", currency: "EUR" });
