import { isDeepStrictEqual } from 'node:util';
import { listed, NO_ROWS, segmentKey, type NodeState, type Row, type RowsProfile, type Segments } from '#model';
import type { Subject, Verdict } from './subject.js';
import type { Past } from './past.js';
import type { Evidence } from './rule.js';

/** Each segment that the node has or had, with its own evidence and past. */
export function segmentsOf(evidence: Evidence, past: Past): Required<Subject>[] {
  const { before, after, earlier = [] } = evidence;
  const by = after.profile?.segments?.by;
  if (by === undefined) return [];
  const known = [after, before].flatMap((state) => segmentsBy(state, by)?.items.map(({ values }) => values) ?? []);
  const open = past.open.flatMap(({ segment }) =>
    segment && isDeepStrictEqual(Object.keys(segment), by) ? [segment] : [],
  );
  const segments = new Map([...known, ...open].map((values) => [segmentKey(values, by), values]));
  return [...segments.values()].map((segment) => {
    const narrow = <State extends NodeState>(state: State): State => inSegment(state, segment);
    const was = before && narrow(before);
    // A segment that is new has nothing to be compared with, as a new node has not.
    const born = past.states.map(narrow).findIndex(({ profile }) => profile?.rows);
    return {
      segment,
      evidence: {
        ...evidence,
        before: was?.profile?.rows ? was : null,
        after: narrow(after),
        earlier: earlier.map(narrow),
        exclude: [...evidence.exclude, ...by],
        isSegment: true,
      },
      past: {
        open: past.open,
        preceding: past.preceding && narrow(past.preceding),
        states: born < 0 ? [] : past.states.slice(born).map(narrow),
      },
    };
  });
}

/** What happened to most segments happened to the table, and its own finding says so. */
export function ofSegments(whole: readonly Verdict[], parts: { segment: Row; verdicts: Verdict[] }[]): Verdict[] {
  const all = parts.flatMap(({ segment, verdicts }) =>
    verdicts.map((verdict) => ({ ...verdict, segment, message: `where ${segmentText(segment)}, ${verdict.message}` })),
  );
  const isAlike = (one: Verdict, other: Verdict): boolean =>
    one.column === other.column && (one.rule === other.rule || other.measure !== undefined);
  const covered = whole.filter((one) => all.filter((part) => isAlike(one, part)).length > parts.length / 2);
  return all.filter((part) => !covered.some((one) => isAlike(one, part)));
}

/** The state with only one segment's rows. Its profile is null where the segment may be among those left out. */
export function inSegment<State extends NodeState>(state: State, segment: Row): State {
  const by = Object.keys(segment);
  const segments = segmentsBy(state, by);
  const profile = segments ? (indexOf(segments).get(segmentKey(segment, by)) ?? absentFrom(segments)) : null;
  return { ...state, profile, outcome: state.outcome && { ...state.outcome, rows: null } };
}

/** Such as `country = 'JP' and plan is NULL`. */
function segmentText(segment: Row): string {
  const terms = Object.entries(segment).map(([column, value]) => {
    if (value === null) return `${column} is NULL`;
    return `${column} = ${typeof value === 'string' ? `'${value}'` : JSON.stringify(value)}`;
  });
  return listed(terms, Infinity);
}

function absentFrom({ items, total }: Segments): RowsProfile | null {
  return items.filter(({ profile }) => profile.rows > 0).length === total ? NO_ROWS : null;
}

function segmentsBy(state: NodeState | null, by: readonly string[]): Segments | undefined {
  const segments = state?.profile?.segments;
  return isDeepStrictEqual(segments?.by, by) ? segments : undefined;
}

const indexes = new WeakMap<Segments, Map<string, RowsProfile>>();

function indexOf(segments: Segments): Map<string, RowsProfile> {
  const { by, items } = segments;
  if (!indexes.has(segments))
    indexes.set(segments, new Map(items.map(({ values, profile }) => [segmentKey(values, by), profile])));
  return indexes.get(segments)!;
}
