import { join, name, readParquet, sql, type Engine, type Sql } from '#engine';
import { DriftlineError, messageOf } from '#model';
import { parseAction, readJsonActions, type Action } from '../actions.js';
import { corruptObject } from '../errors.js';
import { labelOf, pinObject, type DeltaSource } from '../source.js';

const FILE = sql`path varchar, size bigint, partitionValues map(varchar, varchar), deletionVector struct(
  storageType varchar, pathOrInlineDv varchar, "offset" bigint, sizeInBytes bigint, cardinality bigint)`;

/** A cast between structs goes by name: it leaves other fields unread, and makes absent ones NULL. */
const SHAPES = {
  add: sql`struct(${FILE})`,
  metaData: sql`struct(id varchar, format struct(provider varchar), schemaString varchar,
    partitionColumns varchar[], configuration map(varchar, varchar))`,
  protocol: sql`struct(minReaderVersion integer, readerFeatures varchar[])`,
  sidecar: sql`struct(path varchar)`,
};

/** Parsed statistics end as text, since a bound can be NaN, which JSON lacks. */
const ADD_WITH_STATISTICS = sql`struct(${FILE}, stats varchar, stats_parsed json)
  ::struct(${FILE}, stats varchar, stats_parsed varchar)`;

/** A kind of action, or the statistics of the adds. */
export type CheckpointContent = keyof typeof SHAPES | 'statistics';

/** Neighbouring versions of a table start from the same checkpoint. */
const lastRead = new WeakMap<Engine, { key: string; kinds: CheckpointContent[]; actions: Action[] }>();

/** The actions of a checkpoint part or a sidecar: at least those of the `wanted` kinds. */
export async function readCheckpoint(
  engine: Engine,
  source: DeltaSource,
  path: string,
  wanted: CheckpointContent[],
): Promise<Action[]> {
  if (path.endsWith('.json')) return readJsonActions(source, path);
  const { location, bytes, stamp } = await pinObject(source, path);
  const key = JSON.stringify([location, bytes, stamp]);
  const last = lastRead.get(engine);
  if (last?.key === key && wanted.every((kind) => last.kinds.includes(kind))) return last.actions;
  const shapes = { ...SHAPES, ...(wanted.includes('statistics') && { add: ADD_WITH_STATISTICS }) };
  const rows = await queryCheckpoint(engine, source, path, async (scan, columns) => {
    const selects = Object.entries(shapes)
      .filter(([kind]) => wanted.some((one) => one === kind) && columns.includes(kind))
      .map(
        ([kind, shape]) => sql`select to_json({${name(kind)}: action})::varchar as json
          from (select ${name(kind)}::${shape} as action from ${scan}) where action is not null`,
      );
    return selects.length === 0 ? [] : engine.rows<{ json: string }>(join(selects, sql` union all `));
  });
  const label = labelOf(source, path);
  const actions = rows.map(({ json }) => parseAction(json, label, 'a row'));
  lastRead.set(engine, { key, kinds: wanted, actions });
  return actions;
}

/** Gives `query` the scan of a Parquet checkpoint and its columns' names. DuckDB's errors become ones that name it. */
export async function queryCheckpoint<T>(
  engine: Engine,
  source: DeltaSource,
  path: string,
  query: (scan: Sql, columns: string[]) => Promise<T>,
): Promise<T> {
  const label = labelOf(source, path);
  const { location, ...version } = await pinObject(source, path);
  const copy = engine.localCopy(location, version);
  await copy.fetch(engine.signal);
  try {
    const scan = readParquet([copy]);
    return await query(scan, (await engine.read(sql`from ${scan} limit 0`)).columnNames());
  } catch (cause) {
    engine.signal?.throwIfAborted();
    if (cause instanceof DriftlineError) throw cause;
    const [reason = ''] = messageOf(cause).replaceAll(copy.path, label).split('\n');
    throw corruptObject(label, reason, cause);
  }
}
