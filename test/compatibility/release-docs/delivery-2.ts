import { type Delivery, type DestinationOptions, NotDone, Refused } from "paidonce";

export const licences: DestinationOptions = {
  guarantee: "idempotent",
  async handler({ key, order, signal }: Delivery) {
    if (order.data.sku === "withdrawn") throw new Refused("We no longer sell this.");
    if (!(await keyServerIsUp(signal))) throw new NotDone("The key server is down.");
    return sendLicence(order, key);
  },
};
