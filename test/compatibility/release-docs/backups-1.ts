await paidonce.payments.erase({ email }, { note: "ticket 4711" }); // or { source, id }; preview: true writes nothing
