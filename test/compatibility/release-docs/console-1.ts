app.use("/pay", paidonce.nodeHandler); // before any body parser; the console is at /pay/console
