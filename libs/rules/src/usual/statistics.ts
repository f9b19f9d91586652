/** The value that `share` of the values lie at or under. NaN for no values. */
export function quantile(values: readonly number[], share: number): number {
  return ofSorted(Float64Array.from(values).sort(), share);
}

export function ofSorted(sorted: ArrayLike<number>, share: number): number {
  const place = (sorted.length - 1) * share;
  const [under = NaN, over = under] = [sorted[Math.floor(place)], sorted[Math.ceil(place)]];
  return under + (over - under) * (place % 1);
}

export const median = (values: readonly number[]): number => quantile(values, 0.5);

export const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);

export const clamp = (value: number, least: number, most: number): number => Math.min(Math.max(value, least), most);
