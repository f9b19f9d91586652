import { pipelineConfigOf, type Config } from '#config';
import { compareNodes } from '#causes';
import { compareProfiles } from '#profile';
import { judgeNode } from '#rules';
import {
  findNode,
  findRun,
  nodesOf,
  stateOf,
  type Db,
  type FindingRecord,
  type Unsaved,
  type UnsavedNode,
} from '#history';
import { describesLogic, subjectOf, type NodeDiff, type Resolution } from '#model';
import type { ComparedRun } from './compared.js';
import { judgeChecks } from './judge-checks.js';
import type { Judgement } from './judge-run.js';
import { levelsOf } from '../intake/node-settings.js';

type OpenRecord = Unsaved<FindingRecord>;

/** By id, how the open findings that a run did not raise again end. One that the run could not look at stays open. */
export async function closingsOf(
  db: Db,
  config: Config,
  { baseline, nodes }: ComparedRun,
  trace: Judgement,
  open: readonly OpenRecord[],
): Promise<Map<string, Resolution>> {
  const raised = new Set(trace.observations.map(subjectOf));
  const records = new Map(nodes.map(({ record }) => [record.name, record]));
  const diffs = new Map(trace.nodes.map((node) => [node.name, node]));
  const closings = new Map<string, Resolution>();
  for (const one of open.filter(({ finding }) => !raised.has(subjectOf(finding)))) {
    const [record, diff] = [records.get(one.node), diffs.get(one.node)];
    const patterns = pipelineConfigOf(config, one.pipeline)?.tables;
    // The next run of a lake is some other table's, so a lost one stays open until it is back or accepted.
    if (!record && patterns && one.rule === 'nodeRemoved') continue;
    if (!record || !diff) closings.set(one.id, patterns?.includes(one.node) ? 'mended' : 'removed');
    else if (wasLookedAt(one, record, diff) && !trace.isUnjudged(one.finding)) {
      const judged = { ...record, outcome: trace.outcomes.get(one.node) ?? null };
      const isHidden = await isHiddenBy(db, config, one, baseline.nodes.get(one.node), judged);
      closings.set(one.id, isHidden ? 'adopted' : 'mended');
    }
  }
  return closings;
}

function wasLookedAt({ rule }: OpenRecord, record: UnsavedNode, { table }: NodeDiff): boolean {
  if (rule === 'inputStale') return true;
  if (rule === 'testFailed') return Boolean(record.node.tests?.length);
  if (record.node.status !== 'success') return false;
  if (rule === 'nodeFailed') return true;
  if (rule === 'logicChanged' && !describesLogic(record.node)) return false;
  // The node has had a table, and this run's was not seen.
  if (record.error || (table?.left && !record.snapshot)) return false;
  return rule === 'tableUnreadable' || table?.status !== 'error';
}

/**
 * A baseline that has the fault itself hides it. It is then mended only if the rules, set against the state before the
 * fault, find it in that baseline and not in this run. That asks nothing of a rule but its verdict.
 */
async function isHiddenBy(
  db: Db,
  config: Config,
  open: OpenRecord,
  baseline: UnsavedNode | undefined,
  record: UnsavedNode,
): Promise<boolean> {
  const subject = subjectOf(open.finding);
  const { band, column, segment } = open.finding;
  const faults = segment ? record.outcome?.segmentFaults?.[JSON.stringify(segment)] : record.outcome?.faults;
  // A band comes from many runs, and no baseline moves it. The model knows whether the rows are still there.
  if (band) return faults?.some((fault) => fault.column === column) ?? false;
  const isInBaseline = baseline?.outcome?.raised.some((one) => subjectOf({ ...one, node: open.node }) === subject);
  if (!baseline || !isInBaseline) return false;
  const sound = await stateBefore(db, open);
  const finds = (node: UnsavedNode): boolean => subjectsRaised(config, sound, node).includes(subject);
  return !finds(baseline) || finds(record);
}

/** What the run that opened the finding was compared with. */
async function stateBefore(db: Db, open: OpenRecord): Promise<UnsavedNode | null> {
  const run = await findRun(db, open, open.openedRun);
  const [opener] = run ? await nodesOf(db, run, open.node) : [];
  return opener?.outcome?.baseline ? findNode(db, opener.outcome.baseline) : null;
}

/** From the stored profiles alone, so a rule that needs the rows finds nothing. */
function subjectsRaised(config: Config, before: UnsavedNode | null, after: UnsavedNode): string[] {
  const { name, snapshot, settings, outcome } = after;
  const { key = [], exclude = [] } = settings;
  const table = before?.snapshot && snapshot ? compareProfiles(name, before.snapshot, snapshot, { exclude }) : null;
  const evidence = {
    before: before && stateOf(before),
    after: { ...stateOf(after), outcome: outcome && { ...outcome, rows: null } },
    diff: compareNodes({ before: before?.node ?? null, after: after.node, baseline: null, table }),
    key,
    exclude,
    isScheduled: true,
  };
  return [...judgeNode(evidence, levelsOf(config, after)), ...judgeChecks(config, after)].map(subjectOf);
}
