import type { Fault, NodeOutcome, NodeState, RuleLevel } from '#model';
import { NO_PAST, type Past } from '../past.js';
import type { Evidence } from '../rule.js';
import { inSegment, ofSegments, segmentsOf } from '../segments.js';
import type { Verdict } from '../subject.js';
import type { Case } from './case.js';
import { judgeChange } from './judge-change.js';
import type { PastChange } from './lessons.js';
import { changeBetween } from './levels.js';

export type Usual = Pick<NodeOutcome, 'faults' | 'segmentFaults' | 'mends'> & { verdicts: Verdict[] };

/** Judges a node's change, and each segment's. `segmentFaults` are those that nobody has accepted. */
export function judgeUsual(
  given: Case,
  evidence: Evidence,
  levels: readonly RuleLevel[],
  past: Past = NO_PAST,
  segmentFaults: Record<string, Fault[]> = {},
): Usual {
  const own = given.past.map((one) => ({ ...one, outcome: ofSegment(one.outcome, undefined) }));
  const { verdicts, faults, mends } = judgeChange({ ...given, past: own }, levels);
  const parts = segmentsOf(evidence, past).flatMap(({ segment, evidence: { after, exclude }, past: { states } }) => {
    const name = JSON.stringify(segment);
    const stepTo = (state: NodeState, index: number): PastChange[] => {
      const before = states[index - 1];
      const change = before && changeBetween(before, state, state.outcome?.onlyGained ?? false);
      return change
        ? [{ change, outcome: ofSegment(state.outcome, name), accepted: states[index]?.accepted ?? false }]
        : [];
    };
    const [step] = stepTo(after, states.length);
    const before = states.at(-1)?.profile;
    if (!step || !before || !after.profile) return [];
    // A rare segment comes and goes, unless a fault made it rare.
    if (!segmentFaults[name]?.length && before.rows > 0 && before.rows < Math.min(10, given.before.rows / 100))
      return [];
    const standing = segmentFaults[name] ?? [];
    const sound = past.states.findLast(({ startedAt }) => standing.some(({ since }) => since === startedAt));
    const sinceFault =
      sound && !after.outcome?.onlyGained ? changeBetween(inSegment(sound, segment), after, false) : undefined;
    const change = { ...step.change, sinceFault };
    const part = { change, past: states.flatMap(stepTo), before, after: after.profile, exclude, faults: standing };
    return { segment, name, ...judgeChange({ ...given, ...part, inputs: undefined, sinceSound: undefined }, levels) };
  });
  const faulty = parts.filter((part) => part.faults.length > 0);
  return {
    verdicts: [...verdicts, ...ofSegments(verdicts, parts)],
    ...(faults.length > 0 && { faults }),
    ...(faulty.length > 0 && { segmentFaults: Object.fromEntries(faulty.map((part) => [part.name, part.faults])) }),
    ...(mends && { mends }),
  };
}

/** What the whole table raised holds for each segment too. */
function ofSegment(outcome: NodeOutcome | null, name: string | undefined): NodeOutcome | null {
  const raised = outcome?.raised.filter(({ segment }) => !segment || JSON.stringify(segment) === name) ?? [];
  return outcome && { ...outcome, raised };
}
