import { join, name, sql } from '#engine';
import { cellOf, MASKED, type JoinFault } from '#model';
import { attempt } from '../attempt.js';
import type { NodeReplay } from '../node-replay.js';
import { benchFor, type Bench } from './bench.js';
import { countMatches, type Matches } from './count-matches.js';
import { isLookupBehind } from './lookup-behind.js';
import { maskedNames } from './masked-names.js';
import { addedMatters, excess, lostMatters, unknownMatters } from './material.js';
import { newsOf, type Tally } from './news.js';
import { readJoins, type Join, type Lookup } from './read-joins.js';
import { parseQuery, type Tree } from './syntax-tree.js';

const KEY_LENGTH = 80;

/** A fault before it is worded. */
interface Found {
  kind: JoinFault['kind'];
  seen: Lookup;
  tally: Tally;
  by: string;
}

/** Whether to look for what the node's edit did to its joins, and for what its inputs' changes did. */
export type Asked = Record<'edit' | 'data', boolean>;

/** The joins of a node that newly lose or repeat rows, in the order in which they run. */
export async function findJoinFaults(replay: NodeReplay, asked: Asked): Promise<JoinFault[]> {
  const parsed = async (select: string): Promise<Tree> => parseQuery(replay.sandbox.engine, select);
  const query = await parsed(await replay.select('new'));
  const formerSelect = replay.isEdited ? await attempt(replay, replay.select('old')) : undefined;
  const formerQuery = formerSelect === undefined ? undefined : await parsed(formerSelect);
  const bench = await benchFor(replay, formerQuery ? [query, formerQuery] : [query]);
  const joins = await readJoins(bench, query);
  const formerJoins = formerQuery && joins.length > 0 ? await readJoins(bench, formerQuery) : [];
  const sought = { data: asked.data, editor: asked.edit && formerQuery ? replay.name : undefined };
  const unpaired = new Set(formerJoins);
  const found: Found[] = [];
  for (const one of joins) {
    const former = takeCounterpart(one, unpaired);
    const faults = await faultsOfJoin(bench, one, former, sought);
    found.push(...faults.filter((fault) => !found.some((earlier) => followsFrom(fault, earlier))));
  }
  const faults: JoinFault[] = [];
  for (const one of found) faults.push(...(await described(bench, one)));
  return faults;
}

/** A join's copies go on to miss in the next join, and a broken join inside a CTE spoils the join to that CTE. */
function followsFrom({ kind, by, seen }: Found, earlier: Found): boolean {
  if (by !== earlier.by) return false;
  const joined = [...earlier.seen.rows.inputs, ...earlier.seen.lookup.inputs];
  const isInside = joined.every((input) => seen.lookup.inputs.includes(input));
  return isInside || (earlier.kind === 'fannedOut' && kind === 'unmatched');
}

/** The same join in the former query, turned to face the same way: the one that looks in the same inputs. */
function takeCounterpart({ forward }: Join, unpaired: Set<Join>): Join | undefined {
  const names = ({ lookup }: Lookup): string => lookup.key.map((part) => part.name).join();
  const candidates = [...unpaired]
    .flatMap((one) => [
      { one, facing: one },
      ...(one.backward ? [{ one, facing: { forward: one.backward, backward: one.forward } }] : []),
    ])
    .filter(({ facing }) => facing.forward.lookup.keyInputs[0] === forward.lookup.keyInputs[0])
    .toSorted((a, b) => Number(a.one !== a.facing) - Number(b.one !== b.facing));
  const best = candidates.find(({ facing }) => names(facing.forward) === names(forward)) ?? candidates[0];
  if (best) unpaired.delete(best.one);
  return best?.facing;
}

/** `editor` is the node's name, where its edit is in question. */
async function faultsOfJoin(
  bench: Bench,
  one: Join,
  former: Join | undefined,
  { data, editor }: { data: boolean; editor?: string },
): Promise<Found[]> {
  async function seenFrom(seen: Lookup, formerly?: Lookup): Promise<{ faults: Found[]; isToMany: boolean }> {
    const now = await countMatches(bench, seen, []);
    if (!now) return { faults: [], isToMany: false };
    const before =
      (await countMatches(bench, seen, bench.changed)) ??
      (formerly && (await countMatches(bench, formerly, bench.changed)));
    const faults = [
      ...(editor === undefined ? [] : await faultsOfEdit(bench, seen, now, formerly, editor)),
      ...(data && before && before.rows > 0 ? await faultsOfData(bench, seen, now, before) : []),
    ];
    return { faults, isToMany: (before ?? now).isToMany };
  }
  const forward = await seenFrom(one.forward, former?.forward);
  if (!one.backward || !forward.isToMany) return forward.faults;
  // The lookup may be written first, as in `from customers join orders`.
  const backward = await seenFrom(one.backward, former?.backward);
  if (backward.isToMany) return forward.faults;
  const isTold = ({ kind, by }: Found): boolean => backward.faults.some((told) => told.kind === kind && told.by === by);
  return [...backward.faults, ...forward.faults.filter((fault) => !isTold(fault))];
}

/** The new join against the old one, on the same inputs, so that any difference is the edit's. */
async function faultsOfEdit(
  bench: Bench,
  seen: Lookup,
  now: Matches,
  formerly: Lookup | undefined,
  by: string,
): Promise<Found[]> {
  const before = formerly && (await countMatches(bench, formerly, []));
  if (formerly && !before) return [];
  const grew = (count: 'unmatched' | 'extra'): boolean =>
    before ? now[count] > before[count] && excess(count, now, before) > 0 : now[count] > 0;
  const newlyDrops = seen.drops && !formerly?.drops;
  const faults: Found[] = [];
  if (newlyDrops || (before && grew('unmatched'))) {
    const { unknown } = await newsOf(bench.engine, now, newlyDrops ? undefined : before);
    faults.push({ kind: 'unmatched', seen, tally: unknown, by });
  }
  if (grew('extra'))
    faults.push({ kind: 'fannedOut', seen, tally: (await newsOf(bench.engine, now, before)).added, by });
  return faults.filter(({ tally }) => tally.rows > 0);
}

/** One join on the new inputs against the same join on the baseline's. */
async function faultsOfData(bench: Bench, seen: Lookup, now: Matches, before: Matches): Promise<Found[]> {
  if (now.unmatched + now.extra === 0) return [];
  const { rows, lookup } = seen;
  const changed = (inputs: string[]): string[] => inputs.filter((input) => bench.changed.includes(input));
  const lookups = changed(lookup.inputs).filter((input) => !rows.inputs.includes(input));
  const former = lookups.length > 0 ? await countMatches(bench, seen, lookups) : undefined;
  const news = await newsOf(bench.engine, now, before, former);
  const faults: Found[] = [];

  /** Blames, in the first list that has any, the input without whose change the join fares best. */
  async function report(kind: Found['kind'], tally: Tally, ...lists: string[][]): Promise<void> {
    const suspects = lists.find((list) => list.length > 0) ?? [];
    let [by] = suspects;
    let least = Infinity;
    for (const suspect of suspects.length > 1 ? suspects : []) {
      const left = (await countMatches(bench, seen, [suspect]))?.[kind === 'unmatched' ? 'unmatched' : 'extra'];
      if (left !== undefined && left < least) [by, least] = [suspect, left];
    }
    if (by !== undefined) faults.push({ kind, seen, tally, by });
  }

  const bringers = [changed(rows.keyInputs), changed(rows.inputs)];
  if (lostMatters(news, now, before)) await report('unmatched', news.lost, lookups);
  if (unknownMatters(news, now, before)) {
    const isBehind = await isLookupBehind(bench, seen, news.unknown);
    await report('unmatched', news.unknown, isBehind ? lookup.keyInputs.slice(0, 1) : [], ...bringers);
  }
  if (addedMatters(news, now, before)) await report('fannedOut', news.added, changed(lookup.inputs), ...bringers);
  return faults;
}

async function described(bench: Bench, { kind, seen, tally, by }: Found): Promise<JoinFault[]> {
  const { rows, lookup, isEquality } = seen;
  const input = lookup.keyInputs.includes(by) ? by : (lookup.keyInputs[0] ?? lookup.inputs[0]);
  if (input === undefined) return [];
  const parts = [...rows.key, ...lookup.key].map(({ value }, index) => ({ value, alias: `part_${index}` }));
  const selected = join(parts.map(({ value, alias }) => sql`${value} as ${name(alias)}`));
  const keysQuery = seen.scoped(sql`select ${selected} from ${rows.from} cross join ${lookup.from}`);
  const mayBeMasked = maskedNames(await parseQuery(bench.engine, keysQuery.compile().text), bench.masked);
  const isMasked = (index: number): boolean =>
    parts.some(({ alias }, at) => (!isEquality || at % rows.key.length === index) && mayBeMasked(alias));
  const names = (isEquality ? lookup : rows).key.map((part) => part.name);
  const keys = tally.keys.map((cells) =>
    Object.fromEntries(
      names.map((part, index) => [
        part,
        isMasked(index) ? MASKED : cellOf(cells[index] ?? null, { kind: 'text' }, KEY_LENGTH),
      ]),
    ),
  );
  const on = [...new Set(lookup.key.map((part) => part.name))];
  return [{ kind, input, on, rows: tally.rows, drops: seen.drops, keyCount: tally.keyCount, keys, by }];
}
