await paidonce.orders.put("ord-7K2M9Q", { amount: "19.90", currency: "EUR", data: { sku: "pro" } });
