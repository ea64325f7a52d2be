/** Uses the nearest-rank method, so the result is always one of `values`. NaN if `values` is empty. */
export function getPercentile(values: ArrayLike<number>, percent: number): number {
  const sorted = Float64Array.from(values).sort();
  return sorted[Math.ceil((percent / 100) * sorted.length) - 1] ?? NaN;
}

export const getMedian = (values: ArrayLike<number>): number => getPercentile(values, 50);
