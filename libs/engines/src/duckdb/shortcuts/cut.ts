import { availableParallelism } from 'node:os';
import { sql, type Sql } from '#engine';
import { leavesOf, type Plan, type PlannedColumn, type Side, type Work } from '#model';
import { both, comparedRows, indexesOf, type Both } from '#query';
import type { DataFile, Span, Table } from '#sources';
import { DUCKDB } from '../dialect.js';
import { lineUp, type FilePair } from './line-up.js';
import { sortShared, type FileSets } from './shared-files.js';

/** Some rows of a table, as `Table.relation` takes them. */
export interface Part {
  files: DataFile[];
  spans: Span[];
}

/** Two tables, cut by what their bytes show. The rows that are in none of these lie in files that cancel. */
export interface Cut {
  /** Nothing is known of these rows. */
  loose: Both<Part>;
  /** Stretches with the same keys in the same order, in which only `differing` columns may differ. */
  inStep: Both<Span>[];
  differing: PlannedColumn[];
  /** Rows of the right table that the left one has too, and whose keys the other rows may repeat. */
  equal: Part;
  /** How many pairs of files have equal bytes. */
  equalFiles: number;
}

/** A stretch in step is read by one thread, which may hold one side of it in memory. */
const MAX_STRETCH_ROWS = 12_000_000;
/** DuckDB streams two whole files side by side, and parts of them cost more. So one thread reads at least this much. */
const MIN_STRETCH_BYTES = 100_000_000;

/** Each span is a scan of its own, and whole files share one. */
const MAX_TRIMMED_FILES = 16;

/** Before any filter. */
export const rowsIn = ({ files, spans }: Part): number => [...files, ...spans].reduce((sum, { rows }) => sum + rows, 0);

/** Gives the `comparedRows` of a part of either table, each with its `address`. Given `only` some columns, the others may be NULL. */
export function partReader(plan: Plan, tables: Both<Table>): (side: Side, part: Part, only?: PlannedColumn[]) => Sql {
  const position = plan.mode === 'position';
  return (side, part, only) => {
    const relation = tables[side].relation({ ...part, position, address: true, only: only && indexesOf(only, side) });
    return comparedRows(DUCKDB, plan, side, relation, [sql`address`]);
  };
}

/** About the first `most` rows. A LIMIT would not do: DuckDB reads ahead of one on every thread. */
export function headOf({ files, spans }: Part, most: number): Part {
  const head: Span[] = [];
  let room = most;
  for (const span of [...spans, ...files.map((file) => ({ file, first: 0, rows: file.rows }))].slice(0, 64)) {
    if (room > 0) head.push({ ...span, rows: Math.min(span.rows, room) });
    room -= span.rows;
  }
  return { files: [], spans: head };
}

export function isHashable(plan: Plan): boolean {
  return plan.columns.every(({ form }) =>
    leavesOf(form).every(({ kind }) => kind !== 'variant' && kind !== 'geometry'),
  );
}

/** Undefined where position mode cannot use it: rows cancel only at equal offsets, so all must or none. */
export async function cutTables(
  plan: Plan,
  tables: Both<Table>,
  files: FileSets,
  signal: AbortSignal | undefined,
): Promise<Cut | undefined> {
  const pairs = await lineUp(plan, tables, files.differing, signal);
  const equal = pairs.filter(isWhollyEqual);
  const rest = both((side) => {
    const gone = new Set(equal.map((pair) => pair[side]));
    return files.differing[side].filter((file) => file.rows > 0 && !gone.has(file));
  });
  if (plan.mode === 'position') {
    const places = both(
      (side) => new Map(tables[side].files.filter(({ rows }) => rows > 0).map((file, index) => [file, index])),
    );
    const isInPlace = equal.every(({ left, right }) => places.left.get(left) === places.right.get(right));
    if (!isInPlace || rest.left.length + rest.right.length > 0) return undefined;
  }
  const shared = [...files.near, ...equal.map(({ right }) => right)];
  const { near } = equal.length === 0 ? files : await sortShared(plan, tables, rest, shared);
  const partly = pairs.filter((pair) => !isWhollyEqual(pair) && pair.groups.some(({ differing }) => differing));
  const stretches = partly.flatMap(stretchesOf);
  const spansOf = (kind: Stretch['kind'], side: 'left' | 'right'): Span[] =>
    stretches
      .filter((stretch) => stretch.kind === kind)
      .map((stretch) => stretch[side])
      .filter(({ rows }) => rows > 0);
  const differing = new Set(partly.flatMap(({ groups }) => groups.flatMap((group) => group.differing ?? [])));
  return {
    loose: both((side) => {
      const isCut = new Set(partly.map((pair) => pair[side]));
      const whole = rest[side].filter((file) => !isCut.has(file));
      return withinFilter(tables[side], { files: whole, spans: spansOf('loose', side) });
    }),
    inStep: stretches.filter(({ kind }) => kind === 'inStep'),
    differing: [...differing],
    equal: withinFilter(tables.right, { files: near, spans: spansOf('equal', 'right') }),
    equalFiles: equal.length,
  };
}

/** A part without the files, and the ends of files, in which its table's filter keeps no row. */
function withinFilter({ filter }: Table, part: Part): Part {
  if (!filter?.kept) return part;
  const kept = new Map(filter.kept.map((span) => [span.file, span]));
  const inFiles = part.files.flatMap((file) => kept.get(file) ?? []);
  const trimmed = new Set(inFiles.filter(({ file, rows }) => rows < 0.9 * file.rows).slice(0, MAX_TRIMMED_FILES));
  const inSpans = part.spans.flatMap(({ file, first, rows }) => {
    const span = kept.get(file) ?? { first: 0, rows: 0 };
    const [from, to] = [Math.max(first, span.first), Math.min(first + rows, span.first + span.rows)];
    return from < to ? { file, first: from, rows: to - from } : [];
  });
  return {
    files: inFiles.filter((span) => !trimmed.has(span)).map(({ file }) => file),
    spans: [...inSpans, ...trimmed],
  };
}

function isWhollyEqual({ left, right, groups }: FilePair): boolean {
  const rows = groups.reduce((sum, group) => sum + group.rows, 0);
  return rows === left.rows && rows === right.rows && groups.every(({ differing }) => differing?.length === 0);
}

interface Stretch extends Both<Span> {
  kind: 'equal' | 'inStep' | 'loose';
}

/** Joins neighbouring row groups of one kind. What follows the last that the files have in common is loose. */
function stretchesOf(pair: FilePair): Stretch[] {
  const stretches: Stretch[] = [];
  const threads = Math.min(availableParallelism(), Math.ceil(pair.differingBytes / MIN_STRETCH_BYTES));
  const share = Math.min(pair.left.rows / threads, MAX_STRETCH_ROWS);
  let first = 0;
  const add = (kind: Stretch['kind'], rows: Both<number>): void => {
    const last = stretches.at(-1);
    const isFull = kind === 'inStep' && (last?.left.rows ?? 0) >= share;
    if (last?.kind === kind && !isFull) for (const side of ['left', 'right'] as const) last[side].rows += rows[side];
    else stretches.push({ kind, ...both((side) => ({ file: pair[side], first, rows: rows[side] })) });
  };
  for (const { rows, differing } of pair.groups) {
    add(differing === undefined ? 'loose' : differing.length > 0 ? 'inStep' : 'equal', { left: rows, right: rows });
    first += rows;
  }
  const rest = both((side) => pair[side].rows - first);
  add('loose', rest);
  return stretches;
}

/** The rows of a side that may differ. */
export function touched({ loose, inStep }: Cut, side: 'left' | 'right'): Part {
  return { files: loose[side].files, spans: [...loose[side].spans, ...inStep.map((stretch) => stretch[side])] };
}

export function workOf(
  plan: Plan,
  tables: Both<Table>,
  { differing, near, apart }: FileSets,
  cut: Cut | undefined,
): Work {
  const parts = Object.values(
    both((side) => (cut ? touched(cut, side) : { files: [...differing[side], ...near], spans: [] })),
  );
  const total = rowsIn({ files: [...tables.left.files, ...tables.right.files], spans: [] });
  const hasLoose = !cut || rowsIn(cut.loose.left) + rowsIn(cut.loose.right) > 0;
  const rows = Math.min(
    total,
    parts.reduce((sum, part) => sum + rowsIn(part), 0),
  );
  const decoded = {
    files: parts.reduce((sum, { files, spans }) => sum + files.length + new Set(spans.map(({ file }) => file)).size, 0),
    rows,
    columns: rows === 0 ? 0 : hasLoose ? plan.columns.length : plan.key.length + cut.differing.length,
  };
  const taken = {
    log: apart.length + (cut ? near.length : 0) > 0,
    bytes: !!cut?.equalFiles,
    chunks: !!cut && cut.inStep.length + cut.equal.spans.length > 0,
    hashes: !!cut && rowsIn(cut.loose.left) > 0 && rowsIn(cut.loose.right) > 0,
  };
  return {
    shortcuts: (['log', 'bytes', 'chunks', 'hashes'] as const).filter((name) => taken[name]),
    skipped: {
      files: tables.left.files.length + tables.right.files.length - decoded.files,
      rows: total - rows,
      columns: plan.columns.length - decoded.columns,
    },
    decoded,
  };
}
