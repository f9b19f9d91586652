import { isDeepStrictEqual } from 'node:util';
import type { Engine } from '#engine';
import { DEFAULT_MAX_SEGMENTS, isNested, NO_ROWS, problemOf, suggestion } from '#model';
import type { InputPath, NodeConfig, Profile, Row, RowsProfile, Segments, Tally, Total, Unmeasured } from '#model';
import { readError, type Table } from '#sources';
import { aggregateTable } from '#engines';
import { findSegments, type FoundSegments } from './find-segments.js';
import { profileGroups, type ProfileOptions } from './profile-groups.js';
import { digestOf, tallyTable, type Previous } from './tally/tally-table.js';

/** The last digits of a sum of floats depend on the order in which threads add them. */
const FLOAT_DIGITS = 12;

export interface NodeProfileOptions {
  /** Profiles that this one will be compared with. Their largest segments are kept, however small they are now. */
  earlier?: readonly Profile[];
  /** The table's last state. The files that it was profiled from are not read again, but for segments and measures. */
  previous?: Previous;
  /** Where the config has one of the node's settings, such as `['measures', 'revenue']`. */
  placeOf?: (path: InputPath) => string;
}

/**
 * A table's profile as a node's config asks for it: with segments, measures and exact distinct counts. A `by` or a
 * measure that does not fit the table is listed in `unmeasured`, and the rest is still measured. A key or a mask that
 * the table lacks is passed over.
 */
export async function profileNode(
  engine: Engine,
  table: Table,
  node: NodeConfig,
  options: NodeProfileOptions = {},
): Promise<Profile> {
  return (await tallyNode(engine, table, node, options)).profile;
}

/** The same, with the tally from which the table's next profile can start. */
export async function tallyNode(
  engine: Engine,
  table: Table,
  node: NodeConfig,
  { earlier = [], previous, placeOf }: NodeProfileOptions = {},
): Promise<{ profile: Profile; tally?: Tally }> {
  const options = profileOptionsOf(table, node);
  const { mask } = options;
  const onSpark = node.engine === 'spark' && (await import('./tally-on-spark.js'));
  const { profile: whole, tally } = onSpark
    ? await onSpark.tallyOnSpark(table, { ...options, exclude: node.exclude, signal: engine.signal }, previous)
    : await tallyTable(engine, table, options, previous);

  const unmeasured: Unmeasured[] = [];
  const giveUp = (path: string[], problem: Omit<Unmeasured, 'setting'>): void => {
    const message = placeOf ? `${placeOf(path)}: ${problem.message}` : problem.message;
    unmeasured.push({ ...problem, setting: path.join('.'), message });
  };
  const { by = [], maxSegments: most = DEFAULT_MAX_SEGMENTS } = node;
  if (onSpark) {
    const measures = Object.keys(node.measures ?? {}).map((name) => ['measures', name]);
    for (const path of [...(by.length > 0 ? [['by']] : []), ...measures]) {
      const message = `Spark cannot compute "${path.join('.')}". Remove it, or use the engine "duckdb".`;
      giveUp(path, { code: 'unsupported_on_spark', message });
    }
    return { profile: { ...whole, ...(unmeasured.length > 0 && { unmeasured }) }, tally };
  }
  if (previous && tally === previous.tally && hasSameSegments(node, previous.profile))
    return { profile: { ...whole, segments: previous.profile.segments }, tally };
  const unfit = by.map((column) => unfitForSegments(table, column, mask)).find(Boolean);
  if (unfit) giveUp(['by'], unfit);
  const found =
    by.length === 0 || unfit
      ? undefined
      : await findSegments(engine, table, { by, most, followed: largestOf(earlier, by, most) }).catch(
          (error: unknown) => Promise.reject(readError([table], error)),
        );
  const parts = found?.rows.length ? await profileGroups(engine, table, found, options) : [];

  for (const [name, { sql }] of Object.entries(node.measures ?? {})) {
    const aggregate = { sql, setting: `measures.${name}`, mask };
    try {
      const totals = await aggregateTable(engine, table, aggregate);
      if (parts.length > 0) totals.push(...(await aggregateTable(engine, table, aggregate, found!.relation())));
      for (const [index, part] of [whole, ...parts].entries())
        part.measures = { ...part.measures, [name]: { sql, value: numberOf(totals[index]!) } };
    } catch (error) {
      engine.signal?.throwIfAborted();
      giveUp(['measures', name], problemOf(error));
    }
  }
  const profile = {
    ...whole,
    ...(found && { segments: segmentsOf(by, found, parts, whole) }),
    ...(unmeasured.length > 0 && { unmeasured }),
  };
  return { profile, tally };
}

/** A tally of some Parquet files, as one of a `copy` of them. */
export function tallyOfCopy(tally: Tally, copy: Table, node: NodeConfig): Tally {
  return { ...tally, of: digestOf(copy, copy.files, profileOptionsOf(copy, node))! };
}

function profileOptionsOf({ columns }: Table, node: NodeConfig): ProfileOptions {
  const names = columns.map(({ name }) => name);
  const key = node.key?.every((name) => names.includes(name)) ? node.key : [];
  const mask = node.mask?.filter((name) => names.includes(name));
  return { key, mask, counted: names.filter((name) => isCounted(node, name)) };
}

/** Of the same rows. A measure is always taken anew, since its SQL may have changed. */
function hasSameSegments(node: NodeConfig, { segments, measures }: Profile): boolean {
  const { by, maxSegments: most = DEFAULT_MAX_SEGMENTS } = node;
  if (!segments || measures || Object.keys(node.measures ?? {}).length > 0) return false;
  const isComplete =
    segments.items.length === segments.total && segments.items.every(({ profile }) => profile.rows > 0);
  return isComplete && segments.total <= most && isDeepStrictEqual(segments.by, by);
}

function isCounted({ rules, columns = {}, exclude = [] }: NodeConfig, column: string): boolean {
  const own = Object.hasOwn(columns, column) ? columns[column]!.rules.distinctCount : undefined;
  return (own ?? rules?.distinctCount ?? 'off') !== 'off' && !exclude.includes(column);
}

function unfitForSegments(
  { pin, columns }: Table,
  column: string,
  mask: string[] = [],
): Omit<Unmeasured, 'setting'> | undefined {
  const type = columns.find(({ name }) => name === column)?.type;
  if (type === undefined) {
    const advice = suggestion(
      column,
      columns.map(({ name }) => name),
    );
    const message = `"by" names "${column}", and ${pin.uri} has no such column.${advice}`;
    return { code: 'unknown_column', message, column };
  }
  if (mask.includes(column)) {
    const message = `"by" names the masked column "${column}", whose values would name the segments. Take it out of "by" or out of "mask". If only another node masks that name, list it under this node's "unmask".`;
    return { code: 'invalid_option', message };
  }
  if (!isNested(type) && type.kind !== 'variant') return undefined;
  return { code: 'invalid_option', message: `"by" names "${column}", which is a ${type.kind}. Name a plain column.` };
}

function largestOf(profiles: readonly Profile[], by: string[], most: number): Row[] {
  return profiles
    .flatMap(({ segments }) => (segments && isDeepStrictEqual(segments.by, by) ? segments.items.slice(0, most) : []))
    .flatMap(({ values, profile }) => (profile.rows > 0 ? [values] : []));
}

function segmentsOf(by: string[], found: FoundSegments, parts: RowsProfile[], whole: RowsProfile): Segments {
  // In a small segment every column has few values. Only those that have few in the whole table are categories.
  const items = parts.map((part, index) => {
    const columns = part.columns.map((column, at) => (whole.columns[at]!.top.length ? column : { ...column, top: [] }));
    return { values: found.values[index]!, profile: { ...part, columns } };
  });
  // A complete list says by itself which segments are gone.
  const gone = items.length < found.total ? found.gone.map((values) => ({ values, profile: NO_ROWS })) : [];
  return { by, total: found.total, items: [...items, ...gone] };
}

function numberOf({ digits, exact }: Total): number | null {
  const number = Number(digits ?? Number.NaN);
  if (!Number.isFinite(number)) return null;
  return (exact ? number : Number(number.toPrecision(FLOAT_DIGITS))) + 0;
}
