import { isDeepStrictEqual } from 'node:util';
import { Lineage } from '#causes';
import { masksOf, nodeConfigOf, type Config } from '#config';
import type { Engine } from '#engine';
import { findRun, lastSeen, nodesOf, runScopes, type Carried, type Db, type Scope, type UnsavedNode } from '#history';
import { sqlOf } from '#logic';
import { hasNameInAnyCase, maskedColumns, type ColumnLineage, type Field } from '#model';
import { sourceOf } from '#sources';
import type { Context } from '../context.js';
import { byCurrentName } from '../names/current-names.js';
import { openUnread } from '../steps/kept-rows.js';
import { withLineage } from '../steps/lineage.js';
import { stillMasked } from './mask-node.js';

/** A node with what is known of it before its snapshot. */
export interface Carrier {
  record: UnsavedNode;
  columns: readonly Field[] | undefined;
  /** The node in the run before. */
  last?: UnsavedNode;
}

/** A run's nodes with the masks that they carry. It comes before the snapshots, so that no masked value is ever stored. */
export async function withCarriedMasks(
  engine: Engine,
  { history, config }: Context,
  records: UnsavedNode[],
  preceding: readonly UnsavedNode[],
): Promise<UnsavedNode[]> {
  const [scope] = records;
  if (!scope || masksOf(config).length === 0) return records;
  const earlier = byCurrentName(preceding, records);
  const logicOf = ({ node }: UnsavedNode): unknown[] => [node.sql, node.compiledSql, node.lineage];
  const isEdited = records.some((record) => {
    const last = earlier.get(record.name);
    return record.pin && sqlOf(record.node) && !(last && isDeepStrictEqual(logicOf(last), logicOf(record)));
  });
  const carriers: Carrier[] = [];
  for (const record of records) {
    const before = earlier.get(record.name);
    const last =
      before?.snapshot || !record.pin ? before : ((await history.read((db) => lastSeen(db, record))) ?? before);
    const known = last?.snapshot?.profile.columns;
    // Only Parquet tells its columns without a scan.
    const isOpened = record.pin && (isEdited || !known || sourceOf(record.pin).rowsIn === 'columnar');
    carriers.push({
      record,
      last,
      columns: (isOpened ? (await openUnread(engine, record))?.columns : undefined) ?? known,
    });
  }
  return carryMasks(config, carriers, await history.read((db) => carriersElsewhere(db, scope)));
}

/** The nodes of the latest runs of the environment's other pipelines that carry masked values. */
export async function carriersElsewhere(db: Db, { pipeline, environment }: Partial<Scope>): Promise<UnsavedNode[]> {
  const found: UnsavedNode[] = [];
  for (const scope of await runScopes(db)) {
    if (scope.pipeline === pipeline || scope.environment !== (environment ?? scope.environment)) continue;
    const latest = await findRun(db, scope, 'latest');
    if (latest)
      found.push(...(await nodesOf(db, latest)).filter(({ carries, snapshot }) => carries ?? snapshot?.heirs));
  }
  return found;
}

/**
 * Gives each node its lineage and `carries`. A column carries the masks of the input columns whose values go into it,
 * and those of an input's column of the same name.
 */
export async function carryMasks(
  config: Config,
  carriers: readonly Carrier[],
  elsewhere: readonly UnsavedNode[],
): Promise<UnsavedNode[]> {
  const given = new Map(carriers.map((carrier) => [carrier.record.name, carrier]));
  const traced = await withLineage(
    carriers.map(({ record }) => record),
    new Map(carriers.flatMap(({ record, last }) => (last ? [[record.name, last]] : []))),
    (record) => record && given.get(record.name)?.columns?.map(({ name }) => name),
  );
  const graph = new Lineage(
    traced.map((record) => ({
      ...given.get(record.name),
      record,
      name: record.name,
      dependsOn: record.node.dependsOn ?? [],
    })),
  );
  const byName = new Map(graph.nodes.map((node) => [node.name, node]));
  const masksAt = (reader: UnsavedNode, name: string, column: string): string[] => {
    const input = byName.get(name);
    const record = input?.record ?? elsewhere.find((one) => `${one.pipeline}/${one.name}` === name);
    const field: Field = input?.columns?.find((one) => hasNameInAnyCase([one.name], column)) ?? {
      name: column,
      type: { kind: 'text' },
    };
    const named = masksOf(config, nodeConfigOf(config, reader.pipeline, name));
    const carried = record ? stillMasked(config, record).filter((one) => hasNameInAnyCase([one.column], column)) : [];
    return [
      ...named.filter((mask) => maskedColumns([mask], [field]).length > 0),
      ...carried.flatMap(({ masks }) => masks),
    ];
  };
  for (const node of graph.inOrder()) {
    const { record, columns, last } = node;
    const foreign = elsewhere.filter(
      ({ pin, pipeline, name }) =>
        (pin && pin.uri === record.pin?.uri) || node.dependsOn.includes(`${pipeline}/${name}`),
    );
    const byEqualName = [...graph.inputsOf(node).map((input) => input.record), ...foreign]
      .flatMap((input) => stillMasked(config, input))
      .filter(({ column }) => !columns || columns.some(({ name }) => hasNameInAnyCase([name], column)));
    const byLineage = (record.lineage?.columns ?? []).map(({ name, from }) => ({
      column: name,
      masks: from.flatMap((ref) => masksAt(record, ref.node, ref.column)),
    }));
    const carries = merged([...byEqualName, ...byLineage, ...heirsOf(config, record, last ?? null, columns ?? [])]);
    node.record = { ...record, carries: carries.length > 0 ? carries : null };
  }
  return graph.nodes.map(({ record }) => record);
}

/** Without the columns that their own names mask. */
function merged(carried: Carried): Carried {
  const masksBy = new Map<string, Set<string>>();
  for (const { column, masks } of carried)
    for (const mask of masks.filter((name) => !hasNameInAnyCase([name], column)))
      masksBy.set(column, (masksBy.get(column) ?? new Set()).add(mask));
  return [...masksBy].map(([column, masks]) => ({ column, masks: [...masks] }));
}

/** Gives a node's heirs, once its table's columns are known. */
export async function heirsIn(
  { history, config }: Context,
  record: UnsavedNode,
): Promise<(columns: readonly Field[]) => Carried> {
  const last = masksOf(config).length > 0 ? await history.read((db) => lastSeen(db, record)) : null;
  return (columns) => heirsOf(config, record, last, columns);
}

/**
 * The columns that came as a masked one went, in this run or an earlier one. Whether that was a rename is known only
 * once their values have been looked at, so each takes the mask unless lineage shows that it comes from elsewhere.
 */
function heirsOf(config: Config, record: UnsavedNode, last: UnsavedNode | null, columns: readonly Field[]): Carried {
  if (!last?.snapshot || columns.length === 0) return [];
  const { profile, heirs = [] } = last.snapshot;
  const has = (fields: readonly Field[], name: string): boolean => fields.some((field) => field.name === name);
  const named = masksOf(config, nodeConfigOf(config, record.pipeline, record.name));
  const lost = [
    ...named.flatMap((mask) => maskedColumns([mask], profile.columns).map((column) => ({ column, masks: [mask] }))),
    ...stillMasked(config, last),
  ].filter(({ column }) => has(profile.columns, column) && !has(columns, column));
  const came = columns.filter(({ name }) => !has(profile.columns, name));
  const fresh = came.flatMap(({ name }) =>
    lost.flatMap(({ column, masks }) =>
      isUnrelated(last.lineage, column, record.lineage, name) ? [] : { column: name, masks },
    ),
  );
  const all = merged([...heirs.filter(({ column }) => has(columns, column)), ...fresh]);
  return stillMasked(config, { ...record, snapshot: null, carries: all });
}

function isUnrelated(before: ColumnLineage | null, lost: string, after: ColumnLineage | null, came: string): boolean {
  const [was, now] = [
    before?.columns.find(({ name }) => name === lost),
    after?.columns.find(({ name }) => name === came),
  ];
  if (!was?.from.length || !now?.from.length) return false;
  return !now.from.some((ref) => was.from.some((other) => isDeepStrictEqual(ref, other)));
}
