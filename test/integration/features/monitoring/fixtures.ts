import type { Delivery } from "../../../../src/index.js";
import type { TestApp, TestAppOptions } from "../../../support/test-app.js";

/** Opens a TestApp whose destination `pager` receives alerts. */
export async function openAppWithPager(
  open: (options?: TestAppOptions) => Promise<TestApp>,
  options: TestAppOptions = {},
) {
  const alerts: Delivery["alert"][] = [];
  const delivered: string[] = [];
  const app = await open({
    ...options,
    destinations: {
      default: { guarantee: "idempotent", handler: ({ order }) => void delivered.push(order.reference) },
      pager: { types: ["alert"], guarantee: "idempotent", handler: ({ alert }) => void alerts.push(alert) },
      ...options.destinations,
    },
  });
  return { ...app, alerts, delivered, getAlertKinds: () => alerts.map(({ kind }) => kind) };
}

export const getLoggedAlerts = (...apps: Pick<TestApp, "logEntries">[]) =>
  apps.flatMap(({ logEntries }) => logEntries).filter(({ message }) => message === "alert");
