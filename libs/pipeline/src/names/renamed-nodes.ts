import { isDeepStrictEqual } from 'node:util';
import { diffLogic } from '#causes';
import { compareOnChosenEngine } from '#diff';
import type { Engine } from '#engine';
import { earlierNode, findRun, lastNamed, nodesOf, runBefore } from '#history';
import type { History, NodeRecord, Renaming, RunRecord, Unsaved, UnsavedNode } from '#history';
import { DriftlineError } from '#model';
import type { Table } from '#sources';
import { openRows } from '../steps/compare-snapshots.js';
import { openUnread } from '../steps/kept-rows.js';
import { respelled, spellingsOf } from './respell.js';
import { asLastSeen } from '../watched/resting.js';

type Pair = readonly [left: NodeRecord, joined: UnsavedNode];

/** The nodes of the run before this one, whether or not that has its verdict. */
export function nodesPreceding(history: History, run: Unsaved<RunRecord>): Promise<NodeRecord[]> {
  return history.read(async (db) => {
    const latest = await findRun(db, run, 'latest');
    const preceding = latest && latest.startedAt > run.startedAt ? await runBefore(db, run) : latest;
    return preceding ? asLastSeen(db, await nodesOf(db, preceding)) : [];
  });
}

/**
 * A run's nodes with their `renames`: those that they had, and those of this run. A partial run lists the nodes that
 * did not run as skipped, so none of them has left.
 */
export async function withRenames(
  engine: Engine,
  history: History,
  records: readonly UnsavedNode[],
  preceding: readonly NodeRecord[],
): Promise<UnsavedNode[]> {
  const known = new Map(preceding.map((record) => [record.name, record]));
  const present = new Set(records.map(({ name }) => name));
  const left = preceding.filter(({ name }) => !present.has(name));
  const joined = records.filter(({ name }) => !known.has(name));
  const pairs = left.length > 0 && joined.length > 0 ? await pairUp(engine, history, left, joined) : [];
  const byNewName = new Map(pairs.map((pair) => [pair[1].name, pair]));
  const givenUp = new Set(
    preceding.flatMap(({ renames }) => renames?.flatMap((one) => (one.kind === 'node' ? one.from : [])) ?? []),
  );
  const renamed: UnsavedNode[] = [];
  for (const record of records) {
    const { name, startedAt: at } = record;
    const own = byNewName.get(name);
    const last = own?.[0] ?? known.get(name);
    const earlier: readonly Renaming[] | null | undefined = last
      ? last.renames
      : givenUp.has(name)
        ? [{ kind: 'began', at }]
        : preceding.length > 0
          ? (await history.read((db) => lastNamed(db, record, name))).renames
          : null;
    const renaming = (kind: 'node' | 'input', [from, to]: Pair): Renaming => {
      return { kind, at, from: from.name, to: to.name, spellings: spellingsOf(from.node, to.node) };
    };
    // A node that is inlined, as dbt's ephemeral models are, brings the names of its own inputs with it.
    const text = pairs.length > 0 ? `${record.node.compiledSql} ${record.node.executedSql}` : '';
    const inputs = pairs.filter(
      ([from, to]) =>
        to !== record &&
        (record.node.dependsOn?.includes(to.name) ||
          spellingsOf(from.node, to.node).some(([, spelling]) => text.includes(spelling))),
    );
    const renames = [
      ...(earlier ?? []),
      ...(own ? [renaming('node', own)] : []),
      ...(last ? inputs.map((pair) => renaming('input', pair)) : []),
    ];
    renamed.push(renames.length > 0 ? { ...record, renames } : record);
  }
  return renamed;
}

/** Each costs a diff. */
const MOST_TRIED_TABLES = 100;

/** Weaker evidence speaks only of what stronger has left over. A pair may show that the readers of the two are one too. */
async function pairUp(engine: Engine, history: History, left: NodeRecord[], joined: UnsavedNode[]): Promise<Pair[]> {
  const pairs: Pair[] = [];
  const successors = new Map<string, Pair>();
  const inputsOf = ({ node }: UnsavedNode): string =>
    JSON.stringify([...new Set(node.dependsOn?.map((name) => successors.get(name)?.[1].name ?? name))].toSorted());
  const open = (placeOf: (record: UnsavedNode) => string | undefined): Pair[] => {
    const taken = new Set(pairs.flat());
    const places = new Map<string | undefined, UnsavedNode[]>();
    for (const one of joined.filter((record) => !taken.has(record)))
      places.set(placeOf(one), [...(places.get(placeOf(one)) ?? []), one]);
    places.delete(undefined);
    return left.flatMap((one) =>
      taken.has(one) ? [] : (places.get(placeOf(one)) ?? []).map((other): Pair => [one, other]),
    );
  };
  const settle = (candidates: Pair[]): boolean => {
    const rivals = new Map<UnsavedNode, number>();
    for (const record of candidates.flat()) rivals.set(record, (rivals.get(record) ?? 0) + 1);
    const sure = candidates.filter((pair) => pair.every((record) => rivals.get(record) === 1));
    for (const pair of sure) successors.set(pair[0].name, pair);
    pairs.push(...sure);
    return sure.length > 0;
  };
  const hasSameLogic = (pair: Pair): boolean => {
    const [{ node: was }, { node: now }] = pair;
    if (!(was.sql && now.sql) && !(was.transformations?.length && now.transformations?.length)) return false;
    const spellings = [pair, ...pairs].flatMap(([from, to]) =>
      from === pair[0] || was.dependsOn?.includes(from.name) ? spellingsOf(from.node, to.node) : [],
    );
    const logic = diffLogic(respelled(was, now, spellings), now);
    return logic.every(({ kind }) => kind === 'config' && was.sql !== undefined);
  };

  settle(open(({ pin }) => pin?.uri));
  settle(open(({ node }) => node.relation ?? node.table));
  const rows = rowJudge(engine, history);
  for (;;) {
    if (settle(open(inputsOf).filter(hasSameLogic))) continue;
    const alike = await rows(open(inputsOf));
    if (!settle(alike)) return pairs;
  }
}

/** Picks the pairs whose tables have the same columns, and most of whose rows are the same. */
function rowJudge(engine: Engine, history: History): (candidates: Pair[]) => Promise<Pair[]> {
  const tables = new Map<UnsavedNode, Table | undefined>();
  const verdicts = new Map<string, boolean>();
  const tableOf = async (record: UnsavedNode, opened: () => Promise<Table | undefined>): Promise<Table | undefined> => {
    if (!tables.has(record)) tables.set(record, await opened());
    return tables.get(record);
  };
  const lastRowsOf = async (record: NodeRecord): Promise<Table | undefined> => {
    const last = record.snapshot
      ? record
      : await history.read((db) => earlierNode(db, record, ['good', 'doubtful', 'failing']));
    const rows = last?.snapshot ? await openRows(engine, history, last, last.pin) : undefined;
    return rows && 'code' in rows ? undefined : rows;
  };
  const areAlike = async (was: Table, now: Table, { name, settings }: UnsavedNode): Promise<boolean> => {
    const { exclude, nulls, engine: chosen } = settings;
    try {
      const { rows } = await compareOnChosenEngine(engine, name, was, now, {
        exclude,
        nulls,
        engine: chosen,
        samples: 0,
      });
      return rows !== null && rows.unchanged > rows.removed;
    } catch (error) {
      if (error instanceof DriftlineError && !engine.signal?.aborted) return false;
      throw error;
    }
  };
  return async (candidates) => {
    const alike: Pair[] = [];
    for (const pair of candidates) {
      const [one, other] = pair;
      const was = await tableOf(one, () => lastRowsOf(one));
      const now = was && (await tableOf(other, () => openUnread(engine, other)));
      if (!was || !now || now.rows <= was.rows / 2 || !isDeepStrictEqual(columnsOf(was), columnsOf(now))) continue;
      const id = one.uuid + other.uuid;
      // A pair that was not tried may be the rival of one that was.
      if (!verdicts.has(id) && verdicts.size >= MOST_TRIED_TABLES) return [];
      if (!verdicts.has(id)) verdicts.set(id, await areAlike(was, now, other));
      if (verdicts.get(id)) alike.push(pair);
    }
    return alike;
  };
}

const columnsOf = ({ columns }: Table): string[] => columns.map(({ name }) => name).toSorted();
