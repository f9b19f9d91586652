import type { Traceable } from '#causes';
import type { Fault, Observation, Raised, Row } from '#model';
import type { Past } from './past.js';
import type { Evidence } from './rule.js';

/** An observation, and how it came about. */
export type Verdict = Observation &
  Pick<Raised, 'byChange' | 'measure' | 'isCarried' | 'isTentative'> &
  Pick<Fault, 'isInherited'>;

/** What the rules judge: a node, or one of its segments. */
export interface Subject {
  evidence: Evidence;
  past: Past;
  segment?: Row;
}

const OF_OLD_ROWS = /^(removed|changed|shrinkage)/;

/** What a report shows of a verdict, and what the trace needs to know of it. */
export function observationOf(verdict: Verdict): Traceable {
  const { byChange: _byChange, measure, isCarried: _carried, isTentative: _tentative, ...observation } = verdict;
  return measure === undefined ? observation : { ...observation, isInOldRows: OF_OLD_ROWS.test(measure) };
}

/** What later runs need to know of it. */
export function raisedOf({
  rule,
  severity,
  column,
  segment,
  byChange,
  measure,
  isCarried,
  isTentative,
}: Verdict): Raised {
  return { rule, severity, column, segment, byChange, measure, isCarried, isTentative };
}
