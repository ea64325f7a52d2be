import { ORDER_STATUSES, PAYMENT_STATUSES, TASK_STATUSES } from "../../api/schemas/records.js";
import type { PageContext, PageResult } from "../page-context.js";
import { Link } from "../ui/links.js";
import { getListOptions, PaginatedList } from "../ui/list.js";
import { AuditTable, OrderTable, PaymentTable, TaskTable } from "../ui/record-tables.js";

export async function renderPaymentsPage(pageContext: PageContext): Promise<PageResult> {
  const page = await pageContext.api.payments.list(getListOptions(pageContext));
  const controls = pageContext.isAdmin && (
    <Link page="enter" class="button">
      Enter a payment
    </Link>
  );
  const body = (
    <PaginatedList noun="payments" page={page} component={PaymentTable} statuses={PAYMENT_STATUSES}>
      A payment appears here once its webhook arrives or recovery finds it. To try a test source, run{" "}
      <code>paidonce send</code>.
    </PaginatedList>
  );
  const description = "Each payment at a provider is listed once, however many webhooks reported it.";
  return { title: "Payments", description, controls, body };
}

export async function renderOrdersPage(pageContext: PageContext): Promise<PageResult> {
  const page = await pageContext.api.orders.list(getListOptions(pageContext));
  const body = (
    <PaginatedList noun="orders" page={page} component={OrderTable} statuses={ORDER_STATUSES}>
      Your app registers one with <code>PUT /v1/orders/{"{reference}"}</code>, and each payment on an offer creates its
      own.
    </PaginatedList>
  );
  return { title: "Orders", description: "Expected purchases. Each is delivered at most once.", body };
}

export async function renderTasksPage(pageContext: PageContext): Promise<PageResult> {
  const page = await pageContext.api.tasks.list(getListOptions(pageContext));
  const body = (
    <PaginatedList noun="tasks" page={page} component={TaskTable} statuses={TASK_STATUSES}>
      When an order is paid, it gets a task for each of its destinations.
    </PaginatedList>
  );
  return { title: "Tasks", description: "Each task delivers one message to one destination.", body };
}

export async function renderAuditPage(pageContext: PageContext): Promise<PageResult> {
  const page = await pageContext.api.audit.list(getListOptions(pageContext));
  const body = (
    <PaginatedList noun="actions" page={page} component={AuditTable}>
      Each action from the console, the API, the CLI or the library is written here.
    </PaginatedList>
  );
  return { title: "Audit trail", description: "Who did what, when and why. It cannot be changed.", body };
}
