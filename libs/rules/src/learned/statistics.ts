/** The value that `share` of the values lie at or under. NaN for no values. */
export function quantile(values: readonly number[], share: number): number {
  if (values.length < 3) return values.length === 0 ? NaN : (values[0]! + values.at(-1)!) / 2;
  const place = (values.length - 1) * share;
  const rank = Math.floor(place);
  const parted = partedAt(values.slice(), rank);
  let above = parted[rank + 1] ?? parted[rank]!;
  for (let index = rank + 2; index < parted.length; index++) above = Math.min(above, parted[index]!);
  return parted[rank]! + (above - parted[rank]!) * (place - rank);
}

/** Hoare's selection: nothing before `rank` is greater than the value there, and nothing after it is less. */
function partedAt(values: number[], rank: number): number[] {
  let [first, last] = [0, values.length - 1];
  while (first < last) {
    const pivot = values[rank]!;
    let left = first;
    let right = last;
    while (left <= right) {
      while (values[left]! < pivot) left++;
      while (values[right]! > pivot) right--;
      if (left > right) break;
      const held = values[left]!;
      values[left++] = values[right]!;
      values[right--] = held;
    }
    if (right < rank) first = left;
    if (rank < left) last = right;
  }
  return values;
}

export const median = (values: readonly number[]): number => quantile(values, 0.5);

export const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);

/** The standard deviation of errors around 0, which up to a quarter of outliers barely move. */
export const spreadOf = (errors: readonly number[]): number => quantile(errors.map(Math.abs), 0.75) / 1.15;

/** Student's t for the tail that `z` cuts from a normal distribution, by the Cornish-Fisher expansion. */
export function studentOf(z: number, freedom: number): number {
  return z + (z ** 3 + z) / (4 * freedom) + (5 * z ** 5 + 16 * z ** 3 + 3 * z) / (96 * freedom ** 2);
}

/** The values under each key, which are small whole numbers. A key with no values is a hole. */
export function grouped<T>(values: readonly T[], keyOf: (value: T, index: number) => number): T[][] {
  const groups: T[][] = [];
  values.forEach((value, index) => (groups[keyOf(value, index)] ??= []).push(value));
  return groups;
}
