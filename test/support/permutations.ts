export function getPermutations<T>(items: T[]): T[][] {
  if (items.length <= 1) return [items];
  return items.flatMap((item, index) => getPermutations(items.toSpliced(index, 1)).map((rest) => [item, ...rest]));
}
