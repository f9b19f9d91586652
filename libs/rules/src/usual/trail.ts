import { isDeepStrictEqual } from 'node:util';
import { worstOf, type Band, type BatchMeasure, type Change, type NodeState, type PastState } from '#model';
import type { Row, RuleLevel, Severity } from '#model';
import { rulesFor } from '../built-in/index.js';
import { inSegment } from '../segments.js';
import { limitOf } from '../settings.js';
import { assess } from './assess.js';
import { columnMeasures } from './column-measures.js';
import { experienceOf, type PastChange } from './lessons.js';
import { assessLevel } from './levels.js';
import type { Measure } from './measure.js';
import { copies, rewritten, rewrites, volume } from './row-measures.js';
import { shownOf } from './sign.js';

interface Subject {
  /** A threshold rule's name. Undefined for a number that no rule judges. */
  rule: string | undefined;
  column: string | null;
  segment: Row | undefined;
  levels: readonly RuleLevel[];
}

/** What one run shows of a measure. */
export interface TrailPoint {
  value: number | null | undefined;
  band: Band | null;
  raised: Severity | null;
}

/** `state` holds only the segment's rows. */
export type Trail = (state: NodeState) => TrailPoint & { state: NodeState };

/** A number of the whole table in any run, with the range that those of `states` before that run make usual. */
export function trailOf(subject: Subject, states: readonly PastState[]): Trail {
  const { rule: name, column, levels } = subject;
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
    const before = narrowed.filter(({ startedAt }) => startedAt < state.startedAt);
    const usual = assessLevel(rule, column, before, state, limitOf(levels, column));
    const band = usual ? { expected: usual.expected, low: usual.low, high: usual.high } : null;
    return { state, value: rule.valueOf(state, column, before.at(-1) ?? null), band, raised };
  };
}

/** A segment's columns, in the order of the node's `by`. */
function inOrder(segment: Row, states: readonly NodeState[]): Row {
  const by = states.findLast(({ profile }) => profile?.segments)?.profile?.segments?.by ?? [];
  return Object.fromEntries(Object.entries(segment).toSorted(([one], [other]) => by.indexOf(one) - by.indexOf(other)));
}

/** Which measure of a batch: its name, and for some its column and the value or the hours that it counts. */
export interface BatchSubject {
  name: string;
  column: string | null;
  of?: string;
}

function measuresOf(change: Change, past: readonly PastChange[], column: string | null): Measure[] {
  const experience = experienceOf(change, past);
  const all = { ...volume, read: ({ added }: Change) => ({ value: added.rows, rows: 1 }) };
  const rewrite = {
    ...rewrites(column),
    read: (one: Change) => (one.cut ? undefined : { value: rewritten(one, column), rows: 1 }),
  };
  if (column === null) return [change.added.rows > 0 ? volume : all, copies, rewrite];
  return [
    ...(['added', 'changed'] as const).flatMap((part) => columnMeasures(column, part, change, experience, false)),
    rewrite,
  ];
}

/** The measures that a run's change has, of the table or of one column. */
export function batchMeasures(run: PastChange, past: readonly PastChange[], column: string | null): BatchMeasure[] {
  return measuresOf(run.change, past, column)
    .filter((measure) => measure.read(run.change))
    .map(({ name, of = null, label, unit }) => ({ name, column, of, label, unit }));
}

/** One measure of a run's change, in the data's own units, with the range that `past` makes usual. */
export function batchPoint(
  subject: BatchSubject,
  run: PastChange,
  past: readonly PastChange[],
  levels: readonly RuleLevel[],
): TrailPoint {
  const { name, column, of } = subject;
  const raised =
    worstOf(
      run.outcome?.raised.filter(
        (one) => one.column === column && (one.measure === name || (name === 'rows' && one.measure === 'absence')),
      ) ?? [],
    ) ?? null;
  const measure = measuresOf(run.change, past, column).find((one) => one.name === name && one.of === of);
  const reading = measure?.read(run.change);
  if (!measure || !reading) return { value: null, band: null, raised };
  const usual = assess(measure, run.change, experienceOf(run.change, past), limitOf(levels, column));
  // A size is judged as a logarithm, and shown as what a typical value would then be.
  const shown = (value: number): number =>
    reading.shown === undefined ? value : reading.shown * Math.exp(value - reading.value);
  const [low, high] = usual ? [shown(usual.low), shown(usual.high)] : [0, 0];
  const band = usual && { expected: shown(usual.expected), low: Math.min(low, high), high: Math.max(low, high) };
  return { value: shownOf(reading), band: band ?? null, raised };
}
