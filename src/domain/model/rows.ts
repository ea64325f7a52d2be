// The row type of each table in a unit of work. Times are milliseconds since 1970.
import type { Alert } from "./alert.js";
import type { Audit } from "./audit.js";
import type { Backlog } from "./backlog.js";
import type { DestinationState } from "./destination.js";
import type { Event } from "./event.js";
import type { Offer, Order } from "./order.js";
import type { Alias, Payment, Wait } from "./payment.js";
import type { Review } from "./review.js";
import type { Task } from "./task.js";
import type { Balance, Entry } from "./wallet.js";

export type * from "./alert.js";
export type * from "./audit.js";
export type * from "./backlog.js";
export type * from "./destination.js";
export type * from "./event.js";
export type * from "./order.js";
export type * from "./payment.js";
export type * from "./review.js";
export type * from "./task.js";
export type * from "./wallet.js";

export interface Rows {
  events: Event;
  payments: Payment;
  aliases: Alias;
  waits: Wait;
  orders: Order;
  offers: Offer;
  tasks: Task;
  entries: Entry;
  balances: Balance;
  reviews: Review;
  audits: Audit;
  alerts: Alert;
  backlogs: Backlog;
  destinations: DestinationState;
}

export type TableName = keyof Rows;
