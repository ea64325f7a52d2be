import { hash } from "node:crypto";
import { expect } from "vitest";
import type { TestApp } from "./test-app.js";

const ENTITIES = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#39;": "'" };
const unescapeHtml = (html: string) => html.replace(/&\w+;|&#39;/g, (entity) => ENTITIES[entity]);

export type ConsolePage = Awaited<ReturnType<typeof parsePage>>;

async function parsePage(response: Response, url: URL) {
  const html = await response.text();
  const markup = html.replace(/<(style|script)>.*?<\/\1>/gs, "");
  const main = /<main.*<\/main>/s.exec(markup)?.[0] ?? "";
  const findAttributes = (pattern: RegExp) => [...markup.matchAll(pattern)].map(([, value]) => unescapeHtml(value));
  return {
    status: response.status,
    headers: response.headers,
    path: url.pathname.replace("/console/", "") + url.search,
    html,
    markup,
    /** The text content of `<main>`. */
    text: unescapeHtml(main.replace(/<[^>]+>/g, " ")).replace(/\s+/g, " "),
    links: findAttributes(/<a href="([^"#]+)"/g),
    getField: (name: string) => findAttributes(new RegExp(`name="${name}" value="([^"]*)"`, "g"))[0],
  };
}

/** A client on `paidonce.fetch` that stores the session cookie and follows redirects. */
export function createConsoleClient(app: Pick<TestApp, "paidonce">, cookie = "") {
  const client = {
    cookie,
    async send(path: string, init: RequestInit = {}): Promise<ConsolePage> {
      const url = new URL(path, "http://localhost/console/");
      const headers = { cookie: client.cookie, ...init.headers };
      const response = await app.paidonce.fetch(new Request(url, { ...init, headers }));
      client.cookie = response.headers.get("set-cookie")?.split(";")[0] ?? client.cookie;
      const location = response.headers.get("location");
      return location && init.redirect !== "manual"
        ? client.send(new URL(location, url).href)
        : parsePage(response, url);
    },
    get: (page: string, params?: Record<string, string> | string[][]) =>
      client.send(params ? `${page}?${new URLSearchParams(params)}` : page),
    post: (path: string, form: Record<string, string>, init?: RequestInit) =>
      client.send(path, { method: "POST", body: new URLSearchParams(form), ...init }),
    /** Submits the confirmation form of `preview`. */
    confirm: (preview: ConsolePage, form = {}) =>
      client.post(preview.path, { csrf: preview.getField("csrf"), token: preview.getField("token"), ...form }),

    /** Returns every page that is reachable from the overview, by path. */
    async crawlPages() {
      const pages = new Map<string, ConsolePage>();
      const paths = new Set(["overview"]);
      for (const path of paths) {
        pages.set(path, await client.send(path));
        for (const link of pages.get(path).links) paths.add(link);
        if (paths.size > 600) throw new Error("Found over 600 distinct console paths; expected a finite set.");
      }
      return pages;
    },
  };
  return client;
}

export async function signInToConsole(app: Pick<TestApp, "paidonce">, key: string) {
  const client = createConsoleClient(app);
  await client.post("sign-in", { key });
  return client;
}

/** Asserts that `response` inlines the stylesheet and the script, and that its policy lists the hash of each. */
export async function expectInlineAssets(response: Response) {
  const html = await response.text();
  for (const [tag, excerpt] of [
    ["style", "color-scheme"],
    ["script", "signInFromLink"],
  ]) {
    const [, content] = new RegExp(`<${tag}>(.*?)</${tag}>`, "s").exec(html);
    expect(content).toContain(excerpt);
    const directive = `${tag}-src 'sha256-${hash("sha256", content, "base64")}';`;
    expect(response.headers.get("content-security-policy")).toContain(directive);
  }
}
