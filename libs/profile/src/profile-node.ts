import { isDeepStrictEqual } from 'node:util';
import { zip, type Engine } from '#engine';
import { isEngineFault, onChosenEngine, PASSING_FAULTS, withConnection, type QueryEngine } from '#engines';
import { DEFAULT_MAX_SEGMENTS, isNested, NO_ROWS, problemOf, requireColumns, requireKey, suggestion } from '#model';
import type { InputPath, NodeConfig, Profile, Row, RowsProfile, Segments, Tally, Total, Unmeasured } from '#model';
import { isReadable, type Connection, type OpenTable } from '#query';
import { readError, type Table } from '#sources';
import type { ProfileOptions } from './columns.js';
import { findSegments, type FoundSegments } from './find-segments.js';
import { profileGroups } from './profile-groups.js';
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
export function tallyNode(
  engine: Engine,
  table: Table,
  node: NodeConfig,
  given: NodeProfileOptions = {},
): Promise<{ profile: Profile; tally?: Tally }> {
  return onChosenEngine(engine, [table], node, (chosen, [own]) =>
    tallyOn(chosen, engine, typedLike(table, own), node, given),
  );
}

/** A table that was opened again keeps the types that it had taken from another. */
function typedLike(given: Table, again: Table): Table {
  return again === given ? given : (again.typedAgainst?.(given.columns) ?? again);
}

async function tallyOn(
  chosen: QueryEngine,
  engine: Engine,
  table: Table,
  node: NodeConfig,
  given: NodeProfileOptions,
): Promise<{ profile: Profile; tally?: Tally }> {
  const options = profileOptionsOf(table, node);
  const { previous } = given;
  const { by = [], measures = {}, exclude = [] } = node;
  const digest = table.inPlace ? undefined : digestOf(table, table.files, options);
  const of = chosen.isLocal ? digest : digest && JSON.stringify([chosen.name, digest, exclude]);
  // With exactly the files of the last profile, only segments and measures can need a row.
  const known = previous && previous.tally.of === of ? previous : undefined;
  const same = known && { profile: wholePart(known.profile), tally: known.tally };
  if (same && hasSameSegments(node, known.profile))
    return { ...same, profile: { ...same.profile, segments: known.profile.segments } };
  if (same && by.length + Object.keys(measures).length === 0) return same;

  return chosen.with(
    engine,
    async (connection) => {
      const open = connection.open(typedLike(table, (await connection.describe?.(table)) ?? table));
      const columns = open.columns.flatMap(({ name }, at) =>
        !exclude.includes(name) || isReadable(open, at) ? at : [],
      );
      const read: OpenTable = {
        ...open,
        relation: (shape) => open.relation({ ...shape, columns: shape?.columns ?? columns }),
      };
      const { profile, tally } = same ?? (await tallyTable(connection, read, { ...options, columns }, of, previous));
      return {
        profile: await withParts(
          connection,
          read,
          node,
          { ...given, ...options, columns, signal: engine.signal },
          profile,
        ),
        tally,
      };
    },
    { tables: [table], timeLimit: node.timeLimit },
  );
}

const wholePart = ({ rows, repeatedKeys, columns }: Profile): RowsProfile => ({ rows, repeatedKeys, columns });

/** The profile of the `whole` table, with its segments and measures. */
async function withParts(
  connection: Connection,
  table: OpenTable,
  node: NodeConfig,
  { earlier = [], placeOf, signal, ...options }: NodeProfileOptions & ProfileOptions & { signal?: AbortSignal },
  whole: RowsProfile,
): Promise<Profile> {
  const { mask } = options;
  const unmeasured: Unmeasured[] = [];
  const giveUp = (path: string[], problem: Omit<Unmeasured, 'setting'>): void => {
    const message = placeOf ? `${placeOf(path)}: ${problem.message}` : problem.message;
    unmeasured.push({ ...problem, setting: path.join('.'), message });
  };
  const { by = [], maxSegments: most = DEFAULT_MAX_SEGMENTS } = node;
  const unfit = by.map((column) => unfitForSegments(table, column, mask)).find(Boolean);
  if (unfit) giveUp(['by'], unfit);
  const found =
    by.length === 0 || unfit
      ? undefined
      : await findSegments(connection, table, { by, most, followed: largestOf(earlier, by, most) }).catch(
          (error: unknown) => Promise.reject(readError([table], error)),
        );
  const parts = found?.rows.length ? await profileGroups(connection, table, found, options) : [];

  for (const [name, { sql }] of Object.entries(node.measures ?? {})) {
    const aggregate = { sql, setting: `measures.${name}`, mask };
    try {
      const totals = await connection.aggregate(table, aggregate);
      if (found && parts.length > 0) totals.push(...(await connection.aggregate(table, aggregate, found.relation)));
      for (const [part, total] of zip([whole, ...parts], totals))
        part.measures = { ...part.measures, [name]: { sql, value: numberOf(total) } };
    } catch (error) {
      signal?.throwIfAborted();
      if (PASSING_FAULTS.includes(problemOf(error).code) || (table.inPlace && isEngineFault(error))) throw error;
      giveUp(['measures', name], problemOf(error));
    }
  }
  return {
    ...whole,
    ...(found && { segments: segmentsOf(by, found, parts, whole) }),
    ...(unmeasured.length > 0 && { unmeasured }),
  };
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
  const own = Object.hasOwn(columns, column) ? columns[column]?.rules?.distinctCount : undefined;
  return (own ?? rules?.distinctCount ?? 'off') !== 'off' && !exclude.includes(column);
}

function unfitForSegments(
  { pin, columns }: Table,
  column: string,
  mask: string[] = [],
): Omit<Unmeasured, 'setting'> | undefined {
  const type = columns.find(({ name }) => name === column)?.type;
  if (type === undefined) {
    const names = columns.map(({ name }) => name);
    const message = `"by" names "${column}", and ${pin.uri} has no such column.${suggestion(column, names)}`;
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
  const items = zip(parts, found.values).map(([part, values]) => {
    const columns = zip(part.columns, whole.columns).map(([column, { top }]) =>
      top.length ? column : { ...column, top: [] },
    );
    return { values, profile: { ...part, columns } };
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

/** A table's statistics. The same files always give the same profile. */
export async function profileTable(engine: Engine, table: Table, options: ProfileOptions = {}): Promise<Profile> {
  const schema = { uri: table.pin.uri, columns: table.columns };
  requireKey(options.key ?? [], schema);
  requireColumns('mask', options.mask ?? [], [schema]);
  return (await withConnection(engine, {}, (connection) => tallyTable(connection, table, options))).profile;
}
