/** A stable sort by scores, the first of which counts most. */
export function byDescending<T>(items: readonly T[], scoresOf: (item: T) => number[]): T[] {
  return items
    .map((item) => ({ item, scores: scoresOf(item) }))
    .sort((a, b) => leadOf(b.scores, a.scores))
    .map(({ item }) => item);
}

/** Those that share the first place in that order. */
export function allFirst<T>(items: readonly T[], scoresOf: (item: T) => number[]): T[] {
  const ranked = byDescending(items, scoresOf);
  const [best = []] = ranked.slice(0, 1).map(scoresOf);
  return ranked.filter((item) => leadOf(best, scoresOf(item)) === 0);
}

const leadOf = (scores: number[], others: number[]): number =>
  scores.map((score, index) => score - (others[index] ?? 0)).find((gap) => gap !== 0) ?? 0;
