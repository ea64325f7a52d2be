import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import axe from "axe-core";
import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";

const candidatePaths = (process.env.PATH ?? "")
  .split(delimiter)
  .flatMap((directory) => ["chromium", "chromium-browser"].map((name) => join(directory, name)));
export const executablePath = process.env.CHROMIUM || candidatePaths.find((path) => existsSync(path));

if (!executablePath) {
  const advice = "Install chromium, or set CHROMIUM to a browser's path.";
  if (process.env.CI) throw new Error(`CI requires the browser tests. ${advice}`);
  console.warn(`\nSkipping the browser tests. ${advice}\n`);
}

const OFFLINE_FLAGS = [
  "--disable-background-networking",
  "--disable-component-update",
  "--no-proxy-server",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

/** One browser for the suite. Each page has its own context, and fails its test on a script error or a CSP violation. */
export function setUpBrowser() {
  let browser: Browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath, args: OFFLINE_FLAGS });
  });
  afterAll(() => browser?.close());

  return async (options?: BrowserContextOptions) => {
    const page = await browser.newPage(options);
    page.setDefaultTimeout(20_000);
    const errors: string[] = [];
    page.on("pageerror", ({ message }) => errors.push(message));
    page.on(
      "console",
      (message) => void (/Content Security Policy/.test(message.text()) && errors.push(message.text())),
    );
    onTestFinished(async () => {
      await page.close();
      expect(errors).toEqual([]);
    });
    return page;
  };
}

/** Returns the violations of every impact level. */
export async function getAxeViolations(page: Page): Promise<string[]> {
  if (!(await page.evaluate("Boolean(window.axe)"))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate<axe.AxeResults>("axe.run({ resultTypes: ['violations'] })");
  return violations.map(({ id, impact, nodes }) => `${id} (${impact}): ${nodes[0].html}`);
}
