import { isDeepStrictEqual } from 'node:util';
import { SCHEMA_RULES, type AcceptedFinding, type Finding, type NodeOutcome } from '#model';
import type { PastChange, Usual, Verdict } from '#rules';

// A finding may be accepted while another holds its node's baseline back. The node is then judged twice: as if that run
// had been accepted, which decides about the accepted finding, and as if it had not, which decides about the rest.

type About = Pick<Finding, 'rule' | 'column' | 'segment'>;

/** The column that an edit is put down to varies with the data. */
export const isSameSubject = (accepted: About, other: About): boolean =>
  accepted.rule === other.rule &&
  (accepted.rule === 'logicChanged' || accepted.column === other.column) &&
  isDeepStrictEqual(accepted.segment, other.segment);

/** The model tells one thing of each column, so the same change may come back under another rule or in a segment. */
const isModelled = (accepted: readonly AcceptedFinding[], { rule, column }: About): boolean =>
  accepted.some((one) => one.column === column && (one.isColumnClear || one.rule === rule));

/** The rules' verdicts, where `again` are theirs against the state in which `accepted` was accepted. */
export function withAcceptedRule(verdicts: Verdict[], accepted: AcceptedFinding, again: Verdict[]): Verdict[] {
  const kept = verdicts.flatMap((verdict) => {
    if (!isSameSubject(accepted, verdict)) return verdict;
    const still = again.find((other) => isSameSubject(accepted, other));
    // Only the verdict against the baseline has had the edit replayed.
    return still && verdict.rule === 'logicChanged' ? verdict : (still ?? []);
  });
  // The baseline cannot show that an accepted change of schema was undone.
  const undone = again.filter(
    (one) =>
      [one, accepted].every(({ rule }) => SCHEMA_RULES.includes(rule)) &&
      one.column === accepted.column &&
      !kept.some((other) => isSameSubject(one, other)),
  );
  return [...kept, ...undone];
}

/** The model's judgement. `judge` is told which of the earlier runs to take as accepted. */
export function withAcceptedLessons(
  past: readonly PastChange[],
  judge: (isAccepted: (outcome: NodeOutcome | null, startedAt: string) => boolean) => Usual,
): Usual {
  const own = (outcome: NodeOutcome | null, startedAt: string): AcceptedFinding[] =>
    outcome?.acceptedFindings?.filter((one) => one.startedAt === startedAt) ?? [];
  const accepted = past.flatMap((one) => (one.accepted ? [] : own(one.outcome, one.change.at)));
  const strict = judge(() => false);
  if (accepted.length === 0) return strict;
  const lenient = judge((outcome, startedAt) => own(outcome, startedAt).length > 0);
  const merged = <T extends About>(ofStrict: T[] = [], ofLenient: T[] = []): T[] => {
    const others = ofStrict.filter((one) => !isModelled(accepted, one));
    const isFree = ({ column, segment }: T): boolean =>
      !others.some((one) => one.column === column && isDeepStrictEqual(one.segment, segment));
    // Where the accepted change was the most telling of its column, it may have hidden another.
    const isOpened = (one: T): boolean =>
      isModelled(accepted, one) || ofStrict.some(({ column }) => column === one.column);
    return [...others, ...ofLenient.filter((one) => isOpened(one) && isFree(one))];
  };
  const segments = Object.keys({ ...strict.segmentFaults, ...lenient.segmentFaults });
  return {
    verdicts: merged(strict.verdicts, lenient.verdicts),
    mends: strict.mends,
    ...faultsOf(
      merged(strict.faults, lenient.faults),
      segments.map((name) => [name, merged(strict.segmentFaults?.[name], lenient.segmentFaults?.[name])]),
    ),
  };
}

type Faults = NonNullable<NodeOutcome['faults']>;

/** An outcome without the faults that these findings told of. */
export function withoutFaults(outcome: NodeOutcome, accepted: readonly AcceptedFinding[]): NodeOutcome {
  const rest = (faults: Faults, segment?: string): Faults =>
    faults.filter(
      (fault) =>
        !accepted.some(
          (one) =>
            fault.at <= one.startedAt &&
            isModelled([one], fault) &&
            (one.isColumnClear || JSON.stringify(one.segment) === segment),
        ),
    );
  const segments = Object.entries(outcome.segmentFaults ?? {});
  return {
    ...outcome,
    ...faultsOf(
      rest(outcome.faults ?? []),
      segments.map(([name, faults]) => [name, rest(faults, name)]),
    ),
  };
}

function faultsOf(faults: Faults, segments: [string, Faults][]): Pick<NodeOutcome, 'faults' | 'segmentFaults'> {
  const faulty = segments.filter(([, some]) => some.length > 0);
  return {
    faults: faults.length > 0 ? faults : undefined,
    segmentFaults: faulty.length > 0 ? Object.fromEntries(faulty) : undefined,
  };
}
