const payment = await paidonce.payments.sync("cards", sessionId); // or POST /v1/payments/cards/{id}/sync
if (payment.orderStatus === "fulfilled") showLicence(payment.order);
