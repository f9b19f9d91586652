import type { Fault, Observation, Raised, Row } from '#model';
import type { Past } from './past.js';
import type { Evidence } from './rule.js';

/** An observation, and how it came about. */
export type Verdict = Observation & Pick<Raised, 'byChange' | 'measure' | 'isCarried'> & Pick<Fault, 'isInherited'>;

/** What the rules judge: a node, or one of its segments. */
export interface Subject {
  evidence: Evidence;
  past: Past;
  segment?: Row;
}
