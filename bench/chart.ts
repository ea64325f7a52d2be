// `node bench/chart.ts RESULTS.json [OUTPUT.svg]` renders the results of `npm run bench -- --json RESULTS.json`.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { formatNumber } from "./harness/report.ts";
import type { ThroughputResult } from "./harness/throughput.ts";

interface ThroughputReport {
  results: ThroughputResult[];
  machine: string;
  payments: number;
  runs: number;
}

const TITLE = "Payments received and fulfilled per second";
const [WIDTH, MARGIN, BARS_X, MAX_BAR_WIDTH, ROW_HEIGHT, BAR_HEIGHT] = [760, 24, 280, 390, 26, 16];

// The chart has its own background: an embedded image follows the system's theme, which can differ from the page's.
const STYLE = `
    text { font: 14px system-ui, sans-serif; fill: #1f2328 }
    .card { fill: #fff } .note { font-size: 12px; fill: #59636e } .title { font-size: 16px; font-weight: 600 }
    .bar { fill: #8c959f } .bar.paidonce { fill: #1a7f72 } text.paidonce { font-weight: 600 }
    @media (prefers-color-scheme: dark) {
      text { fill: #e6edf3 } .card { fill: #0d1117 } .note { fill: #9198a1 }
      .bar { fill: #656c76 } .bar.paidonce { fill: #3fb9a8 }
    }`;

const escapeXml = (value: string): string => value.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
const renderText = (x: number, y: number, className: string, value: string): string =>
  `<text x="${x}" y="${y}" class="${className}">${escapeXml(value)}</text>`;

function renderChart({ results, machine, payments, runs }: ThroughputReport): string {
  const ranked = results.filter(({ kind }) => kind !== "noop").sort((a, b) => b.rate - a.rate);
  const maxRate = Math.max(...ranked.map(({ rate }) => rate));
  const groups = Object.entries({
    "Handler in the same process": ranked.filter(({ overHttp }) => !overHttp),
    "Delivery over HTTP": ranked.filter(({ overHttp }) => overHttp),
  });

  let y = MARGIN + 12;
  const elements = [renderText(MARGIN, y, "title", TITLE)];
  for (const [heading, rows] of groups.filter(([, rows]) => rows.length > 0)) {
    y += ROW_HEIGHT + 8;
    elements.push(renderText(MARGIN, y, "note", heading));
    for (const { label, kind, rate } of rows) {
      y += ROW_HEIGHT;
      const className = kind === "paidonce" ? "paidonce" : "baseline";
      const width = Math.round((MAX_BAR_WIDTH * rate) / maxRate);
      elements.push(
        renderText(MARGIN, y, className, label),
        `<rect x="${BARS_X}" y="${y - 13}" width="${width}" height="${BAR_HEIGHT}" rx="2" class="bar ${className}"/>`,
        renderText(BARS_X + width + 8, y, className, formatNumber(rate)),
      );
    }
  }
  const caption = `${formatNumber(payments)} payments a run, median of ${runs}. Every baseline is on PostgreSQL.`;
  elements.push(renderText(MARGIN, y + 36, "note", caption), renderText(MARGIN, y + 54, "note", machine));

  const height = y + 54 + MARGIN;
  const summary = ranked.map(({ label, rate }) => `${label}: ${formatNumber(rate)}`).join("; ");
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" role="img">
  <title>${TITLE}</title>
  <desc>${escapeXml(summary)}</desc>
  <style>${STYLE}
  </style>
  <rect width="${WIDTH}" height="${height}" rx="8" class="card"/>
  ${elements.join("\n  ")}
</svg>
`;
}

const [inputFile, outputFile = join(import.meta.dirname, "../docs/performance.svg")] = process.argv.slice(2);
const report = inputFile && JSON.parse(readFileSync(inputFile, "utf8"));
if (report?.scenario !== "throughput") {
  console.error(
    "Usage: node bench/chart.ts FILE [OUTPUT.svg], with FILE from `npm run bench -- throughput --json FILE`",
  );
  process.exit(2);
}
mkdirSync(dirname(outputFile), { recursive: true });
writeFileSync(outputFile, renderChart(report));
console.log(`Wrote ${outputFile}`);
