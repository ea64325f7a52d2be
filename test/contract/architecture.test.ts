import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { expect, it } from "vitest";

const ROOT = join(import.meta.dirname, "../..");

/** From the inside out. A directory may import only from those on earlier lines. */
const LAYERS = [
  ["util"],
  ["domain"],
  ["validation"],
  ["store", "providers"],
  ["config"],
  ["engine", "testing"],
  ["features", "demo"],
  ["app"],
  ["api"],
  ["http", "console"],
  ["paidonce"],
  ["index", "cli"],
];

/** The edges may import only these, whatever the layers allow. */
const WEB_EDGE_IMPORTS = ["util", "validation", "app", "api", "http", "console"];
const EDGE_IMPORTS = {
  http: WEB_EDGE_IMPORTS,
  console: WEB_EDGE_IMPORTS,
  cli: [...WEB_EDGE_IMPORTS, "config", "testing", "demo", "paidonce", "cli"],
};

const listFiles = (directory: string) =>
  readdirSync(join(ROOT, directory), { recursive: true, encoding: "utf8" }).filter((path) => /\.tsx?$/.test(path));
const getDirectory = (path: string) => path.split(sep)[0].replace(/\.[jt]s$/, "");
const getLayer = (directory: string) => LAYERS.findIndex((layer) => layer.includes(directory));

const sources = listFiles("src").map((file) => ({ file, text: readFileSync(join(ROOT, "src", file), "utf8") }));
const imports = sources.flatMap(({ file, text }) =>
  [...text.matchAll(/(?:from |import\()"([\w.@][^"\s]*)"/g)].map(([, specifier]) => {
    const target = specifier.startsWith(".") ? join(dirname(file), specifier).replace(/\.js$/, ".ts") : undefined;
    return { file, specifier, target, from: getDirectory(file), to: target && getDirectory(target) };
  }),
);

it("imports point inward", () => {
  expect(imports.filter(({ from }) => getLayer(from) < 0)).toEqual([]);
  const outward = imports.filter(({ from, to }) => to && to !== from && getLayer(to) >= getLayer(from));
  // The router mounts the console, which uses the router's body limits and error responses.
  const isBetweenWebEdges = ({ from, to }) => [from, to].toSorted().join() === "console,http";
  expect(outward.filter((entry) => !isBetweenWebEdges(entry))).toEqual([]);
});

it("the architecture page lists the same layers", () => {
  const page = readFileSync(join(ROOT, "docs/architecture.md"), "utf8");
  const rows = [...page.matchAll(/^\| (`[^|]+`) +\|/gm)].map(([, cell]) => cell.match(/\w+/g));
  expect(rows).toEqual(LAYERS);
});

it("http, console and cli reach the product only through api", () => {
  expect(imports.filter(({ from, to }) => to && EDGE_IMPORTS[from]?.includes(to) === false)).toEqual([]);
  const edges = sources.filter(({ file }) => getDirectory(file) in EDGE_IMPORTS);
  expect(edges.filter(({ text }) => /application\.open\(/.test(text)).map(({ file }) => file)).toEqual([]);
});

it("receiving a webhook imports no other feature", () => {
  const fromWebhooks = imports.filter(({ file }) => /^(features\/webhooks\/|(api|http)\/webhooks?\.ts)/.test(file));
  expect(fromWebhooks.filter(({ target }) => /^features\/(?!webhooks\/)/.test(target ?? ""))).toEqual([]);
});

it("the domain does no input or output, and only the store builds SQL", () => {
  const fromDomain = imports.filter(({ from }) => from === "domain");
  const dependencies = fromDomain
    .filter(({ to }) => to !== "domain")
    .map(({ specifier, target }) => target ?? specifier);
  const allowed = /^(big\.js|lossless-json|node:util|util\/(backoff|errors|keys|time)\.ts)$/;
  expect(dependencies.filter((name) => !allowed.test(name))).toEqual([]);
  expect(imports.filter(({ from, specifier }) => from !== "store" && specifier === "kysely")).toEqual([]);
  const outsideStore = sources.filter(({ file }) => getDirectory(file) !== "store");
  expect(
    outsideStore.filter(({ text }) => /\.(selectFrom|updateTable|insertInto)\(/.test(text)).map(({ file }) => file),
  ).toEqual([]);
});

it("the domain has no import cycle, not even of types", () => {
  const graph = Map.groupBy(
    imports.filter(({ from, to }) => from === "domain" && to === "domain"),
    ({ file }) => file,
  );
  // Removing the files that import no remaining file leaves exactly those that reach a cycle.
  for (let previousSize = -1; previousSize !== graph.size;) {
    previousSize = graph.size;
    for (const [file, edges] of graph) if (!edges.some(({ target }) => graph.has(target))) graph.delete(file);
  }
  expect([...graph.keys()]).toEqual([]);
});

it("only the context commits", () => {
  const committing = sources.filter(({ text }) => /new Committer\(|[cC]ommitter\.submit\(/.test(text));
  expect(committing.map(({ file }) => file)).toEqual(["engine/context.ts"]);
});

it.each(["unit", "integration"])("the directories of test/%s mirror src", (kind) => {
  const directories = new Set(listFiles(join("test", kind)).map(dirname));
  expect([...directories].filter((directory) => !existsSync(join(ROOT, "src", directory)))).toEqual([]);
});
