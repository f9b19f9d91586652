import { isDeepStrictEqual } from 'node:util';
import { groupBy, type BlamedField, type BlamePoint, type Problem } from '#model';
import type { StateColumn, StateFile, TableState, Transition } from '#sources';
import { keyNeeded, type Key } from './choose-key.js';
import { mayHold } from './may-hold.js';
import { keyAmong, keyComparisons, pastRows } from './present-rows.js';
import type { Followed, PastRow, Present, PresentRow, Stage } from './present-rows.js';
import { asTrailEnd, type StateReader } from './state-reader.js';
import type { Timeline } from './timeline.js';

export interface Trail {
  row: PresentRow;
  /** In the state that the walk has reached, exactly one row of these files has the key. */
  files: StateFile[];
  /** The settled fields, by the place of their column. */
  fields: Map<number, BlamedField>;
}

type Verdict<Field = BlamedField> = Field extends unknown ? Omit<Field, 'column' | 'after' | 'at'> : never;
type Change = Extract<Transition, { kind: 'changed' }>;

interface Walk {
  reader: StateReader;
  present: Present;
  key: Key;
  point(): Promise<BlamePoint>;
}

/** Settles every field of each row whose key is its own. `seen` has the columns of each state on the way. */
export async function walkBack(
  reader: StateReader,
  timeline: Timeline,
  present: Present,
  key: Key,
): Promise<{ trails: Trail[]; seen: Set<Followed> }> {
  const trails = present.rows.map((row): Trail => ({ row, files: row.files, fields: new Map() }));
  const seen = new Set(present.own);
  const open = (): Trail[] =>
    trails.filter(({ row, fields }) => row.copies === 1 && fields.size < present.own.length - unblamed(present));
  let after: Stage = { state: timeline.state, followed: present.own };
  if (open().length === 0) return { trails, seen };

  for await (const step of timeline.steps()) {
    const { transition } = step;
    let point: Promise<BlamePoint> | undefined;
    const walk: Walk = { reader, present, key, point: () => (point ??= step.point()) };
    if (transition.kind !== 'changed') {
      const verdict: Verdict = transition.kind === 'created' ? { change: 'inserted' } : trailEnd(transition.reason);
      for (const trail of open()) await settle(walk, trail, verdict);
      break;
    }
    const before = earlierStage(after, transition.before);
    for (const one of before.followed) seen.add(one);
    await stepBack(walk, open(), transition, before, after);
    if (open().length === 0) break;
    after = before;
  }
  return { trails, seen };
}

/** The key changes only with the row's insertion, so it is left unsettled unless the table has nothing else. */
function unblamed({ key, own }: Present): number {
  return key.length < own.length ? key.length : 0;
}

async function stepBack(walk: Walk, trails: Trail[], change: Change, before: Stage, after: Stage): Promise<void> {
  const { present } = walk;
  const added = new Set(change.added.map(({ path }) => path));
  const isAdded = ({ path }: StateFile): boolean => added.has(path);
  const isRetyped = before.state !== after.state && before.followed.some((one) => isReadAnew(one, after));
  const key = keyAmong(present, before.followed);
  const hasKey = key.length === present.key.length;
  const sourcesOf = ({ row }: Trail): StateFile[] => {
    const comparisons = keyComparisons(row, key);
    return change.removed.filter((file) => mayHold(file, before.state.columns, comparisons));
  };
  const kept = new Set(before.followed.map(({ at }) => at));
  const newColumns = present.own.filter(({ at }) => !kept.has(at));

  // Behind a compaction a row may be in any of several files. Which one matters only once a commit has written one.
  const unsure = trails.filter(({ files }) => change.dataChange && files.some(isAdded) && !files.every(isAdded));
  const located = await probe(walk, after, unsure, ({ files }) => files.filter(isAdded));
  for (const [trail, found] of located) {
    if ('code' in found) await settle(walk, trail, trailEnd(found));
    else trail.files = trail.files.filter((file) => isAdded(file) === found.length > 0);
  }

  const rewritten = new Set<Trail>();
  const going = trails.filter((trail) => !('code' in (located.get(trail) ?? [])));
  for (const trail of going.filter(({ files }) => files.some(isAdded))) {
    trail.files = [...trail.files.filter((file) => !isAdded(file)), ...sourcesOf(trail)];
    if (change.dataChange || trail.files.length === 0) rewritten.add(trail);
  }

  const compared = going.filter((trail) => trail.files.length > 0 && (isRetyped || rewritten.has(trail)));
  const earlier = await probe(walk, before, hasKey ? compared : [], ({ files }) => files);
  for (const trail of going) {
    const found = trail.files.length === 0 ? [] : earlier.get(trail);
    if (!found && !hasKey) await settle(walk, trail, trailEnd(KEY_MISSING));
    else if (found && 'code' in found) await settle(walk, trail, trailEnd(found));
    else if (found && found.length > 1) await settle(walk, trail, trailEnd(KEY_REPEATED));
    else if (found?.length === 0 && rewritten.has(trail)) await settleInsertion(walk, trail, change);
    else if (found?.length === 0) await settle(walk, trail, trailEnd(KEY_MISSING));
    else {
      await settle(walk, trail, { change: 'columnAdded' }, newColumns);
      for (const one of before.followed) {
        const value = found?.[0]?.differing.get(one.at);
        if (value !== undefined) await settle(walk, trail, { change: 'updated', before: value }, [one]);
      }
    }
  }
}

const KEY_MISSING = { code: 'key_unavailable', message: 'Before that, the table did not have the same key columns.' };
const KEY_REPEATED = { code: 'duplicate_keys', message: 'Before that, several rows had the key.' };

const trailEnd = (reason: Problem): Verdict => ({ change: 'atOrBefore', reason });

/** A key that was not given may be a mere value, which an existing row took. */
async function settleInsertion(walk: Walk, trail: Trail, { before, removed }: Change): Promise<void> {
  const { origin, columns } = walk.key;
  if (origin !== 'given' && removed.length > 0) {
    const isUpdate = (await walk.point()).operation === 'UPDATE';
    if (origin === 'guessed' || isUpdate) {
      throw keyNeeded(before.uri, `a row that came to have this ${columns.join(', ')} may be new, or an older one`);
    }
  }
  await settle(walk, trail, { change: 'inserted' });
}

/** A field keeps its first verdict, which is the latest in time. */
async function settle(walk: Walk, { row, fields }: Trail, verdict: Verdict, only?: Followed[]): Promise<void> {
  const { own, key } = walk.present;
  for (const { at, present } of only ?? own) {
    if (fields.has(at) || (unblamed(walk.present) > 0 && key.some((one) => one.at === at))) continue;
    fields.set(at, { column: present.name, ...verdict, after: row.cells[at] ?? null, at: await walk.point() });
  }
}

/** Looks for each row in its files, with one query for all rows that have the same files. */
async function probe(
  { reader, present }: Walk,
  stage: Stage,
  trails: Trail[],
  filesOf: (trail: Trail) => StateFile[],
): Promise<Map<Trail, PastRow[] | Problem>> {
  const groups = groupBy(trails, (trail) => JSON.stringify(filesOf(trail).map(({ path }) => path)));
  const results = new Map<Trail, PastRow[] | Problem>();
  for (const group of groups.values()) {
    const rows = group.map(({ row }) => row);
    const found = await reader
      .read(stage.state, filesOf(group[0]), (table) => pastRows(reader, present, rows, table, stage))
      .catch(asTrailEnd);
    for (const trail of group) {
      results.set(trail, 'code' in found ? found : found.filter(({ number }) => number === trail.row.number));
    }
  }
  return results;
}

/** A column is followed by its id, and by its name where the table was written anew under other ids. */
function earlierStage(after: Stage, state: TableState): Stage {
  if (state === after.state) return after;
  const later = new Set(after.state.columns.map(({ id }) => id));
  const followed = after.followed.flatMap((one) => {
    const column =
      state.columns.find(({ id }) => id !== undefined && id === one.column.id) ??
      state.columns.find(({ id, name }) => name === one.column.name && (id === undefined || !later.has(id)));
    return column ? { ...one, column, place: state.columns.indexOf(column) } : [];
  });
  return { state, followed };
}

/** Whether one file could give the column another value in the earlier state. */
function isReadAnew({ at, column }: Followed, after: Stage): boolean {
  const reading = ({ id, physicalType, isPartition }: StateColumn): unknown => [id, physicalType, isPartition];
  return after.followed.some((one) => one.at === at && !isDeepStrictEqual(reading(column), reading(one.column)));
}
