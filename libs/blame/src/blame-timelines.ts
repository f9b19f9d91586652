import { isDeepStrictEqual } from 'node:util';
import type { Step, Timeline } from './timeline.js';
import { sql, type Engine } from '#engine';
import type { History, NodeRecord } from '#history';
import { DriftlineError, runLabel, type BlamePoint, type Problem, type TablePin } from '#model';
import {
  openTable,
  sourceOf,
  versionName,
  versionOf,
  type Past,
  type StateFile,
  type Table,
  type TableState,
} from '#sources';
import { openKept } from '#pipeline';

/** `nodes` are the history's records of the table, newest first. */
export function versionTimeline(pin: TablePin, past: Past, nodes: NodeRecord[]): Timeline {
  const pinned = versionOf(pin);
  async function pointOf(version: number | null): Promise<BlamePoint> {
    if (version === null) {
      const first = nodes.findLast((node) => JSON.stringify(node.pin) === JSON.stringify(pin));
      return { ...NOW, run: first ? runOf(first) : null, operation: 'schema change' };
    }
    const { version: name = version, timestamp = null, operation = null } = (await past.operationOf(version)) ?? {};
    const first = nodes.findLast((node) => {
      const seen = versionOf(node.pin);
      return seen && seen.tableId === pinned?.tableId && seen.version >= version;
    });
    return { version: name, run: first ? runOf(first) : null, timestamp, operation };
  }
  async function* steps(): AsyncGenerator<Step> {
    for await (const { version, transition } of past.transitions()) yield { transition, point: () => pointOf(version) };
  }
  return { state: past.state, files: past.files, version: versionName(pin), steps };
}

const WHOLE: StateFile[] = [{ path: '', partitionValues: {}, vector: undefined }];
const NOW: BlamePoint = { version: null, run: null, timestamp: null, operation: null };
const FIRST_RUN = { code: 'history_begins', message: 'The history has no earlier snapshot of the table.' };

/** The table as it is, then the snapshots of `nodes`, which are newest first and all have one. */
export async function snapshotTimeline(
  engine: Engine,
  history: History,
  pin: TablePin,
  nodes: NodeRecord[],
): Promise<Timeline> {
  const live = await openTable(engine, pin);

  async function* steps(): AsyncGenerator<Step> {
    let later: NodeRecord | undefined;
    const step = (transition: Step['transition'], node = later): Step => ({
      transition,
      point: () => Promise.resolve(node ? { ...NOW, run: runOf(node), timestamp: node.startedAt } : NOW),
    });
    for (const node of nodes) {
      if (!(later ? isSameCopy(later, node) : isUntouched(pin, node))) {
        const table = await openSnapshot(engine, history, node);
        if ('code' in table) return yield step({ kind: 'unknown', reason: table });
        const before = stateOf(table.typedAgainst?.(live.columns) ?? table);
        yield step({ kind: 'changed', before, added: WHOLE, removed: WHOLE, dataChange: true });
      }
      later = node;
    }
    yield step({ kind: 'unknown', reason: FIRST_RUN });
  }
  return { state: stateOf(live), files: WHOLE, version: null, steps };
}

function stateOf(table: Table): TableState {
  const none: Table = {
    ...table,
    files: [],
    rows: 0,
    relation: (shape) => sql`(from ${table.relation(shape)} limit 0)`,
  };
  return {
    uri: table.pin.uri,
    columns: table.columns,
    open: (files) => Promise.resolve(files.length > 0 ? table : none),
  };
}

async function openSnapshot(engine: Engine, history: History, node: NodeRecord): Promise<Table | Problem> {
  const gone = (reason: string): Problem => ({
    code: 'rows_unavailable',
    message: `The rows of the run before, ${runLabel(runOf(node))}, are not there. ${reason}`,
  });
  if (!node.snapshot || node.snapshot.rows.kept === 'none') return gone('They were not stored, or have been pruned.');
  try {
    return await openKept(engine, history, node);
  } catch (error) {
    if (!(error instanceof DriftlineError)) throw error;
    return gone(error.message);
  }
}

function isSameCopy(one: NodeRecord, other: NodeRecord): boolean {
  const contentOf = ({ snapshot, pin }: NodeRecord): unknown =>
    snapshot?.rows.kept === 'copied' && [snapshot.rows.files.map(({ path, hash }) => [path, hash]), pin?.options];
  return contentOf(one) !== false && isDeepStrictEqual(contentOf(one), contentOf(other));
}

/** A pin of files holds each one's size and stamp. */
function isUntouched(pin: TablePin, node: NodeRecord): boolean {
  return sourceOf(pin).rowsIn === 'columnar' && JSON.stringify(pin) === JSON.stringify(node.pin);
}

function runOf({ pipeline, runId }: NodeRecord): NonNullable<BlamePoint['run']> {
  return { pipeline, id: runId };
}
