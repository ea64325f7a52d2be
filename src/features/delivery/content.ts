import { LosslessNumber } from "lossless-json";
import type { Delivery } from "../../config/options.js";
import type { Message } from "../../domain/model/message.js";
import type { Task } from "../../domain/model/rows.js";
import type { Deadline } from "../../util/deadline.js";
import { parseUserJson } from "../../util/json.js";

const MAX_TEXT_LENGTH = 2000;

/** Returns the request body for a URL. The order's `data` is inserted as its original JSON text. */
export function serializeMessage({ type, createdAt, message }: Task): string {
  const { order, ...rest } = message as Message;
  const head = `{"type":"${type}","timestamp":"${new Date(createdAt).toISOString()}","data":`;
  if (!order) return `${head}${JSON.stringify(rest)}}`;
  const { data, ...orderFields } = order;
  return `${head}{"order":${JSON.stringify(orderFields).slice(0, -1)},"data":${data}},${JSON.stringify(rest).slice(1)}}`;
}

/** Returns a handler's argument. */
export function createDelivery({ key, type, message }: Task, deadline: Deadline): Delivery {
  const { order: stored, payment, reversal, event, alert } = message as Message;
  const order = stored && { ...stored, data: stored.data === null ? null : parseUserJson(stored.data) };
  return {
    key,
    type,
    order,
    payment,
    reversal,
    event,
    alert,
    get signal() {
      return deadline.signal;
    },
  } as Delivery;
}

/** Returns the destination's reference to store with the task, if `value` is one. */
export function toResultText(value: unknown): string | undefined {
  const text = value instanceof LosslessNumber ? value.value : value;
  return typeof text === "string" ? truncateText(text) : undefined;
}

export const truncateText = (text: string): string => text.slice(0, MAX_TEXT_LENGTH);
