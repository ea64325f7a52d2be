import type { JSX } from "hono/jsx/jsx-runtime";
import { formatNumber } from "./format.js";

// Widths are percentages and there is no viewBox, so a chart stretches with its card while its text keeps its size.
const formatPercent = (share: number): string => `${(share * 100).toFixed(2)}%`;

export interface DataPoint {
  label: string;
  count: number;
}

const PLOT_TOP_PX = 16;
const BASELINE_PX = 76;

/** Counts over time, oldest on the left. */
export function ColumnChart({ name, points }: { name: string; points: DataPoint[] }): JSX.Element {
  const peak = points.reduce((max, point) => (point.count > max.count ? point : max));
  const summary = peak.count === 0 ? "none" : `at most ${formatNumber(peak.count)}, at ${peak.label}`;
  return (
    <svg class="chart" height={BASELINE_PX + 18} role="img" aria-label={`${name}: ${summary}`}>
      {peak.count > 0 && (
        <>
          <line class="gridline" x2="100%" y1={PLOT_TOP_PX} y2={PLOT_TOP_PX} />
          <text x="100%" y={PLOT_TOP_PX - 5} text-anchor="end">
            {formatNumber(peak.count)}
          </text>
        </>
      )}
      {points.map(({ label, count }, index) => {
        if (count === 0) return null;
        const height = Math.max(2, Math.round((count / peak.count) * (BASELINE_PX - PLOT_TOP_PX)));
        const x = formatPercent((index + 0.12) / points.length);
        return (
          <rect x={x} width={formatPercent(0.76 / points.length)} y={BASELINE_PX - height} height={height} rx="1.5">
            <title>{`${label}: ${formatNumber(count)}`}</title>
          </rect>
        );
      })}
      <line x2="100%" y1={BASELINE_PX + 0.5} y2={BASELINE_PX + 0.5} />
      <text y={BASELINE_PX + 15}>{points[0]?.label}</text>
      <text x="100%" y={BASELINE_PX + 15} text-anchor="end">
        now
      </text>
    </svg>
  );
}

/** One horizontal bar per point, scaled to its share of the total. */
export function BarChart({ points }: { points: DataPoint[] }): JSX.Element {
  const total = points.reduce((sum, { count }) => sum + count, 0);
  return (
    <ul class="bar-chart">
      {points.map(({ label, count }) => (
        <li>
          <span class="muted">{label}</span>
          <svg class="chart" height="6" aria-hidden="true">
            <rect class="track" width="100%" height="6" rx="3" />
            {count > 0 && <rect width={formatPercent(Math.max(0.03, count / total))} height="6" rx="3" />}
          </svg>
          <span>{formatNumber(count)}</span>
        </li>
      ))}
    </ul>
  );
}
