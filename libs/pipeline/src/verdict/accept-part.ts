import { earlierNode, findRun, nodesOf, saveOutcome, type Db, type NodeRecord, type RunRecord } from '#history';
import type { AcceptedFinding, Finding, NodeDiff, RunDiff } from '#model';
import { withoutFaults } from './accepted-findings.js';

export interface Part {
  run: RunRecord;
  report: RunDiff;
  /** Those that `run` was the last to raise. */
  findings: readonly Finding[];
}

/**
 * Takes some of a run's findings as intended, while `others` are not. A node that only these concern is accepted as the
 * run left it, and becomes its own baseline unless that `isPinned`. Any other keeps its baseline, and remembers them.
 */
export async function acceptPart(db: Db, part: Part, others: readonly Finding[], isPinned: boolean): Promise<void> {
  const { run, report, findings } = part;
  const [concerned, held] = [nodesConcerned(report, findings), nodesConcerned(report, others)];
  const marksOf = (name: string, uuid: string): AcceptedFinding[] =>
    findings
      .filter(({ node }) => node === name)
      .map(({ rule, column, segment }) => {
        const isColumnClear = !others.some((other) => other.node === name && other.column === column);
        return { rule, column, segment, isColumnClear, uuid, startedAt: run.startedAt };
      });

  for (const record of await nodesOf(db, run)) {
    const { name, uuid, standing, outcome } = record;
    if (!concerned.has(name) || standing === 'none' || !outcome) continue;
    const marks = marksOf(name, uuid);
    const isClear = !held.has(name);
    const acceptedFindings = [...(outcome.acceptedFindings ?? []), ...marks];
    const marked = { ...withoutFaults(outcome, marks), acceptedFindings, ...(isClear && { isAccepted: true }) };
    await saveOutcome(db, record, isClear && !isPinned ? 'good' : standing, marked);
    // The next run starts from the node's last record, which a run that could not judge the finding may have left.
    const last = await earlierNode(db, { ...record, startedAt: '9999' }, ['good', 'doubtful', 'failing']);
    if (last && last.uuid !== uuid) await remember(db, last, marks);
  }
  // A node that is gone has a record only in its baseline.
  for (const { name, change, baseline } of report.nodes) {
    const earlier = change === 'removed' && concerned.has(name) && baseline && (await findRun(db, run, baseline.id));
    for (const record of earlier ? await nodesOf(db, earlier, name) : [])
      await remember(db, record, marksOf(name, record.uuid));
  }
}

async function remember(db: Db, record: NodeRecord, marks: AcceptedFinding[]): Promise<void> {
  const { outcome, standing } = record;
  const given = outcome ?? { rows: null, baseline: null, changedAt: record.startedAt, raised: [] };
  const acceptedFindings = [...(given.acceptedFindings ?? []), ...marks];
  await saveOutcome(db, record, standing, { ...withoutFaults(given, marks), acceptedFindings });
}

/** The nodes that have these findings, their sources, and what those reached. */
function nodesConcerned({ nodes }: RunDiff, findings: readonly Finding[]): Set<string> {
  const sources = new Set(
    findings.flatMap(({ source, suspects = [], upstream }) => [source, ...suspects, upstream?.input ?? source]),
  );
  const isReached = ({ name, impactedBy, reachedBy = [] }: NodeDiff): boolean =>
    [name, ...impactedBy, ...reachedBy.map(({ source }) => source)].some((one) => sources.has(one));
  return new Set([...findings.map(({ node }) => node), ...nodes.filter(isReached).map(({ name }) => name)]);
}
