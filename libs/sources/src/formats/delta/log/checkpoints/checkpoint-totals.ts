import { literal, sql, value, type Engine, type Sql } from '#engine';
import { readJsonActions } from '../actions.js';
import { queryCheckpoint } from './checkpoint.js';
import { factsOf, LEADING_COUNT, type FileFacts } from '../file-facts.js';
import { decodePath } from '../log-path.js';
import { labelOf, type DeltaSource } from '../source.js';

export interface Totals {
  files: number;
  rows: number;
  /** Rows that deletion vectors hide. */
  deleted: number;
  bytes: number;
}

/** Each file of a checkpoint is either counted in `totals` or `listed`. */
export interface CheckpointTotals {
  totals: Totals;
  listed: FileFacts[];
}

/** Adds up a checkpoint part or a sidecar. It lists the files at `touched` paths, and those that lack a count or a size. */
export async function checkpointTotals(
  engine: Engine,
  source: DeltaSource,
  path: string,
  touched: string[],
): Promise<CheckpointTotals> {
  const label = labelOf(source, path);
  const none = { files: 0, rows: 0, deleted: 0, bytes: 0 };
  if (path.endsWith('.json')) {
    const actions = await readJsonActions(source, path);
    return { totals: none, listed: actions.flatMap(({ add }) => (add ? factsOf(add, label) : [])) };
  }
  const groups = await queryCheckpoint(engine, source, path, async (scan, columns) =>
    columns.includes('add') ? engine.rows<Totals & { file: FileFacts | null }>(grouped(scan, touched)) : [],
  );
  const { files, rows, deleted, bytes } = groups.find(({ file }) => file === null) ?? none;
  const listed = groups.flatMap(({ file }) => (file ? { ...file, path: decodePath(file.path, label) } : []));
  return { totals: { files, rows, deleted, bytes }, listed };
}

/** One row for each listed file, and one for all the rest. A path with a scheme is left to `decodePath`. */
function grouped(scan: Sql, touched: string[]): Sql {
  return sql`
    with adds as (
      select unnest("add"::struct(path varchar, size bigint, stats varchar, stats_parsed struct(numRecords bigint),
        deletionVector struct(storageType varchar, pathOrInlineDv varchar, "offset" bigint, cardinality ubigint)))
      from ${scan}),
    facts as (
      select path, if(size >= 0, size::double, null) as bytes, coalesce(deletionVector.cardinality, 0)::double as deleted,
        coalesce(deletionVector.storageType || deletionVector.pathOrInlineDv || '@'
          || coalesce(deletionVector."offset"::varchar, ''), '') as vectorId,
        coalesce(stats_parsed.numRecords,
          try_cast(regexp_extract(stats[:40], ${literal(LEADING_COUNT.source)}, 1) as bigint),
          try((stats ->> '$.numRecords')::bigint))::double as claimed,
        if(claimed >= deleted, claimed, null) as records,
        if(contains(path, '%'), try(url_decode(path)), path) as decoded
      from adds where path is not null)
    select
      case when records is null or bytes is null or decoded is null or contains(path, ':/')
        or decoded in (select unnest(${value(touched)})) then struct_pack(path, vectorId, records, deleted, bytes) end as file,
      count(*)::double as files, sum(records - deleted) as rows, sum(deleted) as deleted, sum(bytes) as bytes
    from facts group by 1`;
}
