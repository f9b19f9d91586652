import { isDeepStrictEqual } from 'node:util';
import { worstOf, type Band, type BatchMeasure, type Change, type NodeState, type PastState } from '#model';
import type { Fault, NodeOutcome, Raised, Row, RuleLevel, Severity } from '#model';
import { rulesFor } from '../built-in/index.js';
import { inSegment } from '../segments.js';
import { limitOf } from '../settings.js';
import { assess } from './assess.js';
import { columnMeasures } from './column-measures.js';
import { experienceOf, type Experience, type PastChange } from './lessons.js';
import { assessLevel } from './levels.js';
import type { Measure } from './measure.js';
import { copies, rewrites, shrinkage, volume } from './row-measures.js';
import { inOwnUnits, shownOf } from './sign.js';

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
export type BatchSubject = Pick<BatchMeasure, 'name' | 'column' | 'of'>;

/** The measure in which the findings of these invariants show. */
const SHOWN_IN: Record<string, string> = {
  absence: 'rows',
  mirrored: 'rows',
  neverNull: 'nulls',
  neverNegative: 'negatives',
  unique: 'distinct',
};

/** The model counts rows only among the runs that had any. A chart shows the zeros too. */
function measuresOf(change: Change, experience: Experience, column: string | null): Measure[] {
  const orZero = (measure: Measure): Measure =>
    measure.read(change) ? measure : { ...measure, read: (one) => measure.read(one) ?? { value: 0, rows: 1 } };
  if (column === null) return [orZero(volume), copies, orZero(rewrites(null)), shrinkage(change)];
  const ofValues = (['added', 'changed'] as const).flatMap((part) =>
    columnMeasures(column, part, change, experience, false),
  );
  return [...ofValues, orZero(rewrites(column))];
}

/** The measures that a run's change has, of the table or of one column. */
export function batchMeasures(
  { change }: PastChange,
  past: readonly PastChange[],
  column: string | null,
): BatchMeasure[] {
  return measuresOf(change, experienceOf(change, past), column)
    .filter((measure) => measure.read(change))
    .map(({ name, of = null, label, unit }) => ({ name, column, of, label, unit }));
}

/** The findings that a run has on a measure of the whole table's batch, whether it caused them or they still stood. */
export function raisedOn({ name, column, of }: BatchSubject, outcome: NodeOutcome | null): Raised[] {
  const isCounted = (fault: Fault): boolean => fault.column === column && fault.measure === name && fault.of === of;
  if (of !== null && !outcome?.faults?.some(isCounted)) return [];
  return (outcome?.raised ?? []).filter(
    ({ measure = '', ...one }) => !one.segment && one.column === column && (SHOWN_IN[measure] ?? measure) === name,
  );
}

/** One measure of a run's change, in the data's own units, with the range that `past` makes usual. */
export function batchPoint(
  subject: BatchSubject,
  { change, outcome }: PastChange,
  past: readonly PastChange[],
  levels: readonly RuleLevel[],
): TrailPoint {
  const { name, column, of } = subject;
  const raised = worstOf(raisedOn(subject, outcome).filter(({ isCarried }) => !isCarried)) ?? null;
  const experience = experienceOf(change, past);
  const measure = measuresOf(change, experience, column).find((one) => one.name === name && (one.of ?? null) === of);
  const reading = measure?.read(change);
  // A table's first rows are no batch, and nor is a rerun.
  const isFirst = change.rowsBefore === 0 && past.every((one) => one.change.rowsBefore === 0);
  if (!measure || !reading || (!raised && (isFirst || experience.isRerun))) return { value: null, band: null, raised };
  const usual = assess(measure, change, experience, limitOf(levels, column));
  const band = usual && inOwnUnits(usual.reading, usual).band;
  // No scaling moves a median of 0.
  const isDrawn = band && usual.reading.shown !== 0 && [band.low, band.high].every(Number.isFinite);
  return { value: shownOf(reading), band: isDrawn ? band : null, raised };
}
