import type { Engine } from '#engine';
import { codeOf, DriftlineError, type Operation, type Page } from '#model';
import type { VersionChoice } from '../../reference.js';
import type { PageRequest, PinnedCommit, Versions } from '../../versions.js';
import { ancestryOf, isCompaction, isFirst, operationOf, passageOf } from './ancestry.js';
import { chosenState, historyOf, orderOf, pinnedState, type IcebergPin } from './iceberg-pin.js';
import { loadTable } from './metadata/metadata-files.js';
import type { IcebergTable } from './metadata/table-files.js';
import type { Snapshot } from './metadata/table-metadata.js';

const GONE = ['table_not_found', 'table_replaced', 'snapshot_expired'];

/** The chosen snapshot and its ancestors. The cursor is the id of the next. */
export function listSnapshots(
  table: IcebergTable,
  choice: VersionChoice,
  { limit, cursor }: PageRequest,
): Page<Operation> {
  if (cursor !== undefined && !/^-?\d+$/.test(cursor)) {
    throw new DriftlineError('invalid_cursor', 'The cursor is not one that this list gave. Pass "next" unchanged.');
  }
  const { snapshot } = chosenState(table, cursor === undefined ? choice : { by: 'number', digits: cursor });
  const line = ancestryOf(table.metadata, snapshot);
  return { items: line.slice(0, limit).map(operationOf), next: line[limit]?.id ?? null };
}

/** Read from the table's own metadata, so there are none once a snapshot has expired or the table is gone. */
export async function icebergOperations(engine: Engine, left: IcebergPin, right: IcebergPin): Promise<Operation[]> {
  if (left.tableId !== right.tableId || left.versionId === right.versionId) return [];
  try {
    const later = left.version > right.version ? left : right;
    const { metadata } = (await pinnedState(engine, { ...later, files: undefined })).table;
    if ([left, right].some(({ versionId }) => versionId !== undefined && !metadata.snapshots.has(versionId))) return [];
    const [from, to] = [left, right].map(({ versionId }) => metadata.snapshots.get(versionId ?? ''));
    return passageOf(metadata, from, to).operations;
  } catch (error) {
    if (GONE.includes(codeOf(error) ?? '')) return [];
    throw error;
  }
}

export async function icebergStates(engine: Engine, pin: IcebergPin): Promise<PinnedCommit<IcebergPin>[]> {
  const { table, snapshot } = await pinnedState(engine, pin);
  const states: PinnedCommit<IcebergPin>[] = [];
  for (const one of ancestryOf(table.metadata, snapshot).reverse()) {
    const [version, schemaId] = [orderOf(one), one.schemaId ?? table.metadata.currentSchemaId];
    const own = { ...pin, version, versionId: one.id, schemaId };
    const last = states.at(-1);
    const keepsRows = isCompaction(one) || isEmptyCommit(one);
    if (last && keepsRows && last.pins[1].schemaId === schemaId) {
      last.through = version;
      last.pins[1] = own;
    } else if (last || !(isFirst(one) && one.summary['total-data-files'] === '0')) {
      const timeMs = Math.max(one.timeMs, (last?.timeMs ?? 0) + 1);
      const inherited = !last && keepsRows && !isFirst(one);
      states.push({ version, through: version, timeMs, inherited, pins: [own, own] });
    }
  }
  return states;
}

export async function writerTimes(uri: string): ReturnType<Versions['writerTimes']> {
  const { metadata } = await loadTable(uri);
  return historyOf(metadata).map(({ id, timeMs }) => ({ version: id, timeMs: () => Promise.resolve(timeMs) }));
}

/** An append of nothing, or a delete that matched nothing, by a writer that counts its files. */
function isEmptyCommit({ summary, parentId }: Snapshot): boolean {
  const moved = Object.entries(summary).some(
    ([name, count]) => /^(added|deleted|removed)-/.test(name) && count !== '0',
  );
  // With no parent, it may have replaced the table with an empty one.
  const follows = parentId !== undefined || summary['total-data-files'] !== '0';
  return 'total-data-files' in summary && !moved && follows;
}
