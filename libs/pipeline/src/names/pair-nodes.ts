import { isDeepStrictEqual } from 'node:util';
import { diffLogic } from '#causes';
import { compareOnChosenEngine } from '#diff';
import type { Engine } from '#engine';
import { earlierNode } from '#history';
import type { History, NodeRecord, UnsavedNode } from '#history';
import { DriftlineError } from '#model';
import type { Table } from '#sources';
import { openRows } from '../steps/compare-snapshots.js';
import { openUnread } from '../steps/kept-rows.js';
import { respelled, spellingsOf } from './respell.js';

export type Pair = readonly [left: NodeRecord, joined: UnsavedNode];

/** Each costs a diff. */
const MOST_TRIED_TABLES = 100;

/** Weaker evidence speaks only of what stronger has left over. A pair may show that the readers of the two are one too. */
export async function pairUp(
  engine: Engine,
  history: History,
  left: NodeRecord[],
  joined: UnsavedNode[],
): Promise<Pair[]> {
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
