import { expect, onTestFinished, test } from "vitest";
import { Refused } from "../../../src/index.js";
import { createInProcessCli, createSubprocessCli, getCliConfig } from "../../support/cli-runner.js";
import { TestClock } from "../../support/clock.js";
import { signEvent, startPayRequestMock } from "../../support/providers/payrequest/mock.js";
import { describeEachStore, SHOP, TERMS, type TestAppOptions } from "../../support/test-app.js";

const TEST_SHOP = { ...SHOP, mode: "test" };

describeEachStore("record commands", (openTestApp, store) => {
  /** Commands use the system clock, so the server's clock starts just before it. */
  async function openWithCli(options: TestAppOptions = {}) {
    const app = await openTestApp({
      sources: { shop: TEST_SHOP },
      clock: new TestClock(Date.now() - 1000),
      ...options,
    });
    const createUnderpaymentReview = async (reference: string, id: string) => {
      await app.paidonce.orders.put(reference, TERMS);
      await app.sendPayment({ id, reference, amount: "15.00" });
      return (await app.listOpenReviews()).find(({ order }) => order === reference).id;
    };
    return {
      ...app,
      runCli: createInProcessCli(app),
      createUnderpaymentReview,
      runServerJobs: () => app.advanceClock(120_000),
    };
  }

  test("a group without a subcommand lists its records, and reports an empty list", async () => {
    const { runCli } = await openWithCli();
    for (const group of ["orders", "offers", "payments", "events", "tasks", "reviews", "wallets", "audit"])
      expect((await runCli(group)).out).toMatch(/^No \w+.*\.\n$/);
    expect((await runCli("orders --json")).json()).toEqual({ data: [], next: null });
    expect((await runCli("orders A-17")).error.message).toContain("one of list, show, put, cancel; not 'A-17'");
  });

  test("an order is registered, paid and shown with its payment, event and task", async () => {
    const { runCli, sendPayment, paidonce } = await openWithCli();
    const putCommand = 'orders put A-17 --amount 19.9 --currency eur --data {"n":9007199254740993}';
    expect((await runCli(putCommand)).out).toMatch(/Registered\..*Expects +19\.90 EUR.*9007199254740993/s);
    expect((await runCli(putCommand)).out).toContain("already registered");
    expect((await runCli("orders put A-17 --amount 20 --currency EUR")).error.code).toBe("conflict");
    expect((await runCli("orders put B --amount 20 --currency EUR --data {")).error.message).toContain("--data");
    await sendPayment({ id: "501", reference: "A-17", email: "noor@example.org" });

    const [task] = (await paidonce.tasks.list()).data;
    expect((await runCli("orders show A-17")).out).toMatch(
      /Status +fulfilled.*shop +501 +succeeded +19\.90 EUR.*default +done/s,
    );
    expect((await runCli("orders --json list --status fulfilled")).json().data).toMatchObject([{ reference: "A-17" }]);
    expect((await runCli("orders --from 2000-01-01")).out).toContain("A-17");
    expect((await runCli("orders --to 2000-01-01")).out).toBe("No orders.\n");
    expect((await runCli("payments show shop tr_501")).out).toMatch(/Pays order +A-17.*noor@example\.org/s);
    for (const name of ["A-17", task.key])
      expect((await runCli(`tasks show ${name}`)).out).toMatch(new RegExp(`${task.key}.*OUTCOME.*done`, "s"));
    expect((await runCli("tasks show po_0")).error.message).toContain("order's reference");
    const [event] = (await runCli("events --json")).json().data;
    expect((await runCli(`events show shop ${event.key}`)).out).toContain('"description":"A-17"');
  });

  test("an unreadable event is shown by its key without the leading space", async () => {
    const { runCli, postWebhook } = await openWithCli();
    await postWebhook(signEvent({ event: "payment.succeeded", data: "odd" }, SHOP.secrets[0]));
    const [, key] = /^shop +(\S+) .*error/m.exec((await runCli("events --status error")).out);
    expect((await runCli(`events show shop ${key}`)).out).toMatch(/could not be read.*"data":"odd"/s);
  });

  test("lists are paginated, and reject an unknown status", async () => {
    const { runCli, paidonce } = await openWithCli();
    for (const reference of ["a", "b", "c"]) await paidonce.orders.put(reference, TERMS);
    const firstPage = (await runCli("orders --limit 2")).out;
    expect(firstPage).toMatch(/^ORDER.*\nc .*\nb .*\n\nThere are more/);
    expect((await runCli(`orders --after ${/--after (\S+)/.exec(firstPage)[1]}`)).out).toMatch(/^ORDER.*\na .*\n$/);
    expect((await runCli("orders --status done")).error.message).toContain("must be one of open, paid");
  });

  test("an offer credits a wallet, which is debited once for a key", async () => {
    const { runCli, sendPayment } = await openWithCli();
    await runCli("offers put top-up --source shop --provider-key 42 --min-amount 5 --currency EUR --credit");
    expect((await runCli("offers")).out).toMatch(/top-up +shop +42 +at least 5\.00 EUR/);
    expect((await runCli("offers show top-up")).out).toContain("the wallet that the payment names");
    await sendPayment({ providerKey: "42", reference: "u7" });

    const debitCommand = "wallets debit u7 job-1 --amount 4 --unit EUR";
    expect((await runCli(debitCommand)).error.message).toContain("--yes");
    expect((await runCli(debitCommand, () => "y")).out).toContain("Debited.");
    expect((await runCli(`${debitCommand} --yes`)).out).toContain("Nothing more was taken");
    expect((await runCli("wallets show u7")).out).toMatch(/Balance +15\.90 EUR.*-4\.00 EUR.*job-1.*\+19\.90 EUR/s);
    expect((await runCli("wallets")).out).toMatch(/u7 +15\.90 EUR/);
  });

  test("an order is cancelled only after confirmation, and the audit trail names the actor", async () => {
    const { runCli, paidonce } = await openWithCli();
    await paidonce.orders.put("A", TERMS);
    expect((await runCli("orders cancel A", () => "")).error.message).toBe("Nothing was done.");
    expect((await paidonce.orders.get("A")).status).toBe("open");
    await runCli("orders cancel A --note asked", () => "yes");
    expect((await runCli("audit")).out).toMatch(/cli\S* +cancel +"asked"\n +- order A becomes cancelled/);
  });

  test("an action shows its preview, prompts, and leaves the delivery to the server", async () => {
    const { runCli, createUnderpaymentReview, delivered, runServerJobs } = await openWithCli();
    const id = await createUnderpaymentReview("A", "501");
    expect((await runCli("reviews")).out).toMatch(new RegExp(`${id} +amount_mismatch +shop 501 +A .*accept`));
    const { err, out } = await runCli(`reviews accept ${id}`, () => "y");
    expect(err).toMatch(/order A becomes paid.*one delivery to default.*Go on\?/s);
    expect(out).toContain("Done:");
    await runServerJobs();
    expect(delivered).toHaveLength(1);
    expect((await runCli(`reviews accept ${id} --yes`)).error.message).toContain("already resolved");
    expect((await runCli(`reviews show ${id}`)).out).toMatch(/Status +resolved.*Action +accept/s);
    expect((await runCli("reviews --status all --json")).json().data).toHaveLength(1);
  });

  test("a change between the preview and the confirmation causes a new preview", async () => {
    const { runCli, createUnderpaymentReview, paidonce, getReviewReasons } = await openWithCli();
    await createUnderpaymentReview("A", "501");
    const answers = [
      async () => {
        await paidonce.orders.cancel("B");
        return "y";
      },
      () => "n",
    ];
    await paidonce.orders.put("B", TERMS);
    const enterCommand = `payments enter shop 502 --amount 19.90 --currency EUR --reference B --paid-at ${new Date().toISOString()}`;
    const { err, error } = await runCli(enterCommand, () => answers.shift()());
    expect(err).toMatch(/order B becomes paid.*Something changed.*order_cancelled/s);
    expect(error.message).toBe("Nothing was done.");
    expect(await getReviewReasons()).toEqual(["amount_mismatch"]);
  });

  test("--token applies a --preview, and the late webhook delivers nothing more", async () => {
    const { runCli, paidonce, sendPayment, delivered, countRows, runServerJobs } = await openWithCli();
    await paidonce.orders.put("A", TERMS);
    const enterCommand = `payments enter shop 501 --amount 19.90 --currency EUR --reference A --paid-at ${new Date().toISOString()}`;
    const { token } = (await runCli(`${enterCommand} --preview --yes --json`)).json();
    expect((await runCli(`${enterCommand} --token other`)).error.code).toBe("stale_preview");
    expect((await countRows()).payments).toBe(0);
    expect((await runCli(`${enterCommand} --token ${token}`)).out).toContain("order A becomes paid");
    await sendPayment({ id: "501", reference: "A" });
    await runServerJobs();
    expect(delivered).toHaveLength(1);
  });

  test("sync fetches a payment from the provider and records it", async () => {
    const provider = await startPayRequestMock();
    onTestFinished(provider.close);
    const { runCli, paidonce, waitUntilIdle } = await openWithCli({
      sources: { shop: { ...TEST_SHOP, api: provider.api } },
    });
    await waitUntilIdle();
    await paidonce.orders.put("A", TERMS);
    provider.add({ id: "501", amount: "19.90", reference: "A", paidAt: Date.now() });
    expect((await runCli("payments sync shop 501 --reference A")).out).toMatch(/Pays order +A.*Recorded by +sync/s);
    expect((await runCli("payments sync shop 502")).error.code).toBe("not_found");
  });

  test("reviews are resolved in bulk, by id or by reason", async () => {
    const { runCli, createUnderpaymentReview, sendPayment, getReviewReasons, paidonce, listOpenReviews } =
      await openWithCli();
    const ids = [
      await createUnderpaymentReview("A", "1"),
      await createUnderpaymentReview("B", "2"),
      await createUnderpaymentReview("C", "3"),
      await createUnderpaymentReview("D", "4"),
    ];
    await sendPayment({ id: "5", reference: "typo" });
    expect((await runCli(`reviews accept ${ids[0]} rev_none --yes`)).error.code).toBe("not_found");
    await runCli(`reviews accept ${ids[0]} ${ids[1]} --yes`);
    expect(await getReviewReasons()).toEqual(["amount_mismatch", "amount_mismatch", "unknown_reference"]);
    for (const invalidArguments of ["", ` ${ids[2]} --reason amount_mismatch`, " --source shop"])
      expect((await runCli(`reviews dismiss --yes${invalidArguments}`)).error.code).toBe("invalid");
    expect((await runCli("reviews dismiss --reason amount_mismatch --source other --yes")).error.code).toBe(
      "not_found",
    );
    await runCli("reviews dismiss --reason amount_mismatch --yes");
    expect(await getReviewReasons()).toEqual(["unknown_reference"]);
    await runCli(`reviews assign ${(await listOpenReviews())[0].id} --order C --yes`);
    expect((await paidonce.orders.get("C")).payments[0].id).toBe("5");
  });

  test("a task is retried or marked done only through its review", async () => {
    const errors = new Map<string, Error>([
      ["doubt", new Error("timed out")],
      ["refused", new Refused("no stock")],
    ]);
    const sent: string[] = [];
    const handler = ({ order }) => {
      if (errors.has(order.reference)) throw errors.get(order.reference);
      sent.push(order.reference);
    };
    const { runCli, paidonce, sendPayment, runServerJobs } = await openWithCli({
      destinations: { default: { handler } },
    });
    for (const reference of ["doubt", "refused", "fine"]) {
      await paidonce.orders.put(reference, TERMS);
      await sendPayment({ reference });
    }
    errors.clear();
    expect((await runCli("tasks retry refused fine --yes")).error.message).toContain("its task for default is done");
    expect((await runCli("tasks retry doubt --preview")).out).toContain("may repeat the effect");
    const [{ key }] = (await paidonce.orders.get("doubt")).tasks;
    await runCli(`tasks mark-done ${key} --result LIC-1 --yes`);
    await runCli("tasks retry refused --yes");
    await runServerJobs();
    expect(sent).toEqual(["fine", "refused"]);
    expect(await paidonce.orders.get("doubt")).toMatchObject({ status: "fulfilled", tasks: [{ result: "LIC-1" }] });
  });

  test("records are isolated by merchant", async () => {
    const north = { provider: "payrequest", secrets: ["north"], mode: "test", merchant: "north" };
    const { runCli } = await openWithCli({ sources: { shop: TEST_SHOP, north } });
    await runCli("orders put A --amount 5 --currency EUR --merchant north");
    expect((await runCli("orders")).out).toMatch(/No orders.*--merchant and one of: north/s);
    expect((await runCli("orders --merchant north show A")).out).toContain("5.00 EUR");
    expect((await runCli("tasks show A")).error.code).toBe("not_found");
  });

  test("control characters in a buyer's text are escaped", async () => {
    const { runCli, sendPayment, listOpenReviews, paidonce } = await openWithCli();
    await sendPayment({ id: "501", reference: "\u001b[2J\u009b\nPAID\u202e" });
    const [{ id }] = await listOpenReviews();
    const [{ key }] = (await paidonce.events.list()).data;
    for (const command of [
      "payments show shop 501",
      "payments --json",
      `reviews show ${id}`,
      `events show shop ${key}`,
    ]) {
      const { out } = await runCli(command);
      expect(out).toContain("[2J");
      expect(out).not.toMatch(/[^\P{Cc}\n]|\u202e|^PAID/mu);
    }
  });

  test.runIf(store === "sqlite")("without a TTY or --yes, a subprocess exits with 2 and changes nothing", async () => {
    const app = await openWithCli();
    const args = ["reviews", "accept", await app.createUnderpaymentReview("A", "501")];
    const runCli = (...flags: string[]) => createSubprocessCli(getCliConfig(app))(...args, ...flags);
    expect(await runCli()).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining("Add --yes") });
    expect(await app.getReviewReasons()).toEqual(["amount_mismatch"]);
    const { code, stdout } = await runCli("--yes", "--json");
    expect(code).toBe(0);
    expect(JSON.parse(stdout).changes).toContain("one delivery to default");
  });
});
