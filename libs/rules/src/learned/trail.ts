import { isDeepStrictEqual } from 'node:util';
import { worstOf, type Band, type NodeState, type PastState, type Row, type RuleLevel, type Severity } from '#model';
import { rulesFor } from '../built-in/index.js';
import { inSegment } from '../segments.js';
import { bandsFor } from './expectation.js';

/** As many states as a check learns from. */
const MOST_STATES = 600;

interface Subject {
  /** A threshold rule's name. Undefined for a number that no rule judges. */
  rule: string | undefined;
  column: string | null;
  segment: Row | undefined;
  levels: readonly RuleLevel[];
}

/** What one run shows of a measure. `state` holds only the segment's rows. */
export type Trail = (state: NodeState) => {
  state: NodeState;
  value: number | null | undefined;
  band: Band | null;
  raised: Severity | null;
};

/** A measure as `auto` would judge it in any run, by those of `states` (oldest first) that came before that run. */
export function trailOf(subject: Subject, states: readonly PastState[]): Trail {
  const { rule: name, column } = subject;
  const segment = subject.segment && inOrder(subject.segment, states);
  const narrow = <State extends NodeState>(state: State): State => (segment ? inSegment(state, segment) : state);
  const narrowed = states.map(narrow);
  return (whole) => {
    const state = narrow(whole);
    const found = whole.outcome?.raised.filter(
      (one) => one.rule === name && one.column === column && isDeepStrictEqual(one.segment, segment),
    );
    const raised = worstOf(found ?? []) ?? null;
    const rule = rulesFor(whole).find((candidate) => candidate.name === name);
    if (rule?.kind !== 'threshold') return { state, value: undefined, band: null, raised };
    const before = narrowed.filter(({ startedAt }) => startedAt < state.startedAt).slice(-MOST_STATES);
    const born = segment ? before.findIndex(({ profile }) => profile?.rows) : 0;
    const asAuto = { path: '', rules: { [rule.name]: { warn: 'auto' } }, ...(column !== null && { column }) };
    const measure = { rule, column, segment, levels: [...subject.levels, asAuto as RuleLevel] };
    const { value, bands } = bandsFor(measure, born < 0 ? [] : before.slice(born), state);
    return { state, value, band: bands?.usual ?? null, raised };
  };
}

/** A segment's columns, in the order of the node's `by`. */
function inOrder(segment: Row, states: readonly NodeState[]): Row {
  const by = states.findLast(({ profile }) => profile?.segments)?.profile?.segments?.by ?? [];
  return Object.fromEntries(Object.entries(segment).toSorted(([one], [other]) => by.indexOf(one) - by.indexOf(other)));
}
