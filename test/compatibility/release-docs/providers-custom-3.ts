import type { Lookup } from "paidonce";

const lookup: Lookup = ({ reference, id, since }, { signal }) => gateway.findPayments({ reference, id, since, signal });
