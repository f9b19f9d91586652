/** A stable sort by scores, the first of which counts most. */
export function byDescending<T>(items: readonly T[], scoresOf: (item: T) => number[]): T[] {
  return items
    .map((item) => ({ item, scores: scoresOf(item) }))
    .sort((a, b) => b.scores.map((score, index) => score - (a.scores[index] ?? 0)).find((gap) => gap !== 0) ?? 0)
    .map(({ item }) => item);
}
