import { formatNumber, type ColumnProfile } from '#model';
import { valueText } from '#report';

/** A bar of each side, as shares of that side's rows. */
export interface Bin {
  label: string;
  before: number;
  after: number;
}

export interface ColumnSide {
  column: ColumnProfile;
  rows: number;
}

const RANGES = 16;
const MOST_VALUES = 12;

/** Exact shares where both profiles list every value, else ranges estimated from the quantiles. Null with neither. */
export function binsOf(before: ColumnSide, after: ColumnSide): { bins: Bin[]; isExact: boolean } | null {
  const sides = [before, after];
  const values = commonValues(before, after);
  const isShort = sides.every(listsAll) && values.length <= MOST_VALUES;
  const hasNumbers = sides.every(({ column, rows }) => column.numeric !== null || isNumberless(column, rows));
  const estimated = hasNumbers && !isShort ? ranges(before, after) : [];
  const isExact = estimated.length === 0;
  const bins = isExact ? values.slice(0, MOST_VALUES) : estimated;
  if (bins.length === 0) return null;
  const rest = (label: string, countOf: (side: ColumnSide) => number): Bin[] => {
    const [was, now] = sides.map((side) => countOf(side) / (side.rows || 1)) as [number, number];
    return was + now > 0 ? [{ label, before: was, after: now }] : [];
  };
  const notFinite = isExact
    ? []
    : rest('NaN, ∞', ({ column, rows }) => rows - column.nulls - (column.numeric?.count ?? 0));
  return { bins: [...bins, ...notFinite, ...rest('NULL', ({ column }) => column.nulls)], isExact };
}

const listsAll = ({ column: { top, nulls }, rows }: ColumnSide): boolean =>
  top.reduce((sum, { count }) => sum + count, nulls) === rows;

/** All its values are NULL, NaN or infinite. A masked column has no `min`, and is not known to be so. */
const isNumberless = ({ nulls, type, min }: ColumnProfile, rows: number): boolean =>
  nulls === rows || (type.kind === 'float' && min !== null);

/** A value that one side does not list is shown only if that side lists all it has. */
function commonValues(before: ColumnSide, after: ColumnSide): Bin[] {
  const sharesOf = (side: ColumnSide): ((label: string) => number) => {
    const counts = new Map(side.column.top.map(({ value, count }) => [valueText(value), count]));
    const otherwise = listsAll(side) ? 0 : NaN;
    return (label: string): number => (counts.get(label) ?? otherwise) / (side.rows || 1);
  };
  const [was, now] = [sharesOf(before), sharesOf(after)];
  const labels = new Set([...before.column.top, ...after.column.top].map(({ value }) => valueText(value)));
  return [...labels]
    .map((label) => ({ label, before: was(label), after: now(label) }))
    .filter((bin) => !Number.isNaN(bin.before + bin.after))
    .sort((a, b) => Math.abs(b.after - b.before) - Math.abs(a.after - a.before) || b.after - a.after);
}

/** The first and last range are open, so that a few outliers do not squeeze all other values into one. */
function ranges(before: ColumnSide, after: ColumnSide): Bin[] {
  const quantiles = [before, after].flatMap(({ column }) => column.numeric?.quantiles ?? []);
  const [low, high] = [Math.min(...quantiles), Math.max(...quantiles)];
  const rough = high / RANGES - low / RANGES;
  // A double cannot tell the edges of narrower ranges apart.
  if (!(rough > Math.max(-low, high, 1e-280) * 1e-13)) return [];
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.floor(low / step) + 1;
  const edges = Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) =>
    Number(((first + index) * step).toPrecision(15)),
  );
  const text = edgeFormat(edges);
  return [-Infinity, ...edges].map((from, index) => {
    const to = edges[index] ?? Infinity;
    const label = index === 0 ? `< ${text(to)}` : to === Infinity ? `≥ ${text(from)}` : `${text(from)}–${text(to)}`;
    const share = (side: ColumnSide): number => shareBelow(side, to) - shareBelow(side, from);
    return { label, before: share(before), after: share(after) };
  });
}

/** With every digit where the usual few would round an edge, as they do a latitude. */
function edgeFormat(edges: number[]): (edge: number) => string {
  return edges.every((edge) => Number(formatNumber(edge).replaceAll(',', '')) === edge) ? formatNumber : String;
}

/** Takes the values between two quantiles to be evenly spread. */
function shareBelow({ column: { numeric, min, max }, rows }: ColumnSide, limit: number): number {
  if (numeric === null) return 0;
  const { quantiles, count } = numeric;
  const end = (cell: unknown, otherwise: number): number => (Number.isFinite(Number(cell)) ? Number(cell) : otherwise);
  const points = [end(min, Math.min(...quantiles)), ...quantiles, end(max, Math.max(...quantiles))];
  const above = points.findIndex((point) => point >= limit);
  const [from, to] = [points[above - 1], points[above]];
  if (to === undefined) return count / rows;
  if (from === undefined) return 0;
  return (((above - 1 + (limit - from) / (to - from)) / (points.length - 1)) * count) / rows;
}
