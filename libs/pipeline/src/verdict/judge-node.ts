import { pipelineConfigOf, type Config } from '#config';
import { compareNodes } from '#causes';
import { compareProfiles } from '#profile';
import {
  judgeNode,
  judgeUsual,
  outcomeOf,
  raisedOf,
  type Evidence,
  type Inputs,
  type Past,
  type Verdict,
} from '#rules';
import { stateOf, type UnsavedNode } from '#history';
import { subjectOf, worstOf, type NodeOutcome, type NodeState } from '#model';
import { sourceOf } from '#sources';
import { maskedIn } from '../masks/mask-node.js';
import { maskFinding } from '../masks/mask-report.js';
import { withAcceptedLessons, withAcceptedRule } from './accepted-findings.js';
import type { CheckedNode } from './compared.js';
import { judgeChecks } from './judge-checks.js';
import { usualStates } from './past.js';
import { levelsOf } from '../intake/node-settings.js';

/** Applies the config's rules, its checks and the model to one node. `inputs` is what the nodes above did. */
export function judgeChecked(
  config: Config,
  { record, before: baseline, table, past, habits }: CheckedNode,
  diff: Evidence['diff'],
  inputs: Inputs | undefined,
  run: readonly UnsavedNode[],
): { verdicts: Verdict[]; outcome: NodeOutcome } {
  const { key = [], exclude = [] } = record.settings;
  const restated = record.snapshot?.profile.restated;
  const before = baseline && {
    ...stateOf(baseline),
    uuid: baseline.uuid,
    ...(restated?.uuid === baseline.uuid && restated),
  };
  const state = table?.status === 'error' ? { ...stateOf(record), profile: null } : stateOf(record);
  const outcome = outcomeOf({ before, preceding: tableAlone(past?.preceding), after: tableAlone(state)!, table });
  const isScheduled = pipelineConfigOf(config, record.pipeline)?.schedule !== undefined;
  const earlier = usualStates(past, before);
  const hasInferredTypes = record.pin !== null && sourceOf(record.pin).types === 'inferred';
  const { change } = record;
  const onlyGained = change ? change.removed.rows + change.changed.rows === 0 : undefined;
  const after = { ...state, outcome: { ...outcome, onlyGained } };
  const last = habits && (restated?.uuid === habits.last.uuid ? restated : habits.last.snapshot)?.profile;
  const own = { node: record.name, key, exclude, inputs };
  const given = habits &&
    change &&
    last &&
    state.profile && { ...habits, ...own, change, before: last, after: state.profile };
  const evidence = {
    before,
    after,
    diff,
    key,
    exclude,
    earlier,
    isScheduled,
    hasInferredTypes,
    isModelled: Boolean(given),
    lastColumns: last?.columns.map(({ name }) => name),
  };
  const levels = levelsOf(config, record);
  const accepted = past?.accepted ?? [];
  const byRules = accepted.reduce(
    (found, { finding, record: then }) =>
      withAcceptedRule(
        found,
        finding,
        judgeNode(evidenceSince(then, record, evidence), levels, past && pastSince(then, past)),
      ),
    judgeNode(evidence, levels, past),
  );
  const ruled = [...byRules, ...judgeChecks(config, record, run)];
  // A fault that only a rule of the config found is mended by taking back what the baseline never had.
  const isMending = habits?.last.standing === 'failing' && habits.faults.length === 0 && worstOf(ruled) !== 'fail';
  const isCountTold = ruled.some(({ rule, segment }) => rule === 'rowCount' && !segment);
  const sinceSound = (isMending && table?.rows) || undefined;
  const { verdicts: unusual, ...standing } = given
    ? withAcceptedLessons(given.past, (isAccepted) => {
        const changes = given.past.map((one) =>
          isAccepted(one.outcome, one.change.at) ? { ...one, accepted: true } : one,
        );
        const states = past?.states.map((one) =>
          isAccepted(one.outcome, one.startedAt) ? { ...one, accepted: true } : one,
        );
        const judged = { ...given, past: changes, sinceSound, isCountTold };
        return judgeUsual(judged, evidence, levels, past && states && { ...past, states }, habits.segmentFaults);
      })
    : { verdicts: [], faults: habits && [...habits.faults] };
  // What a rule of the config has said, or a change of a column's type, the model need not say again.
  const isTold = (verdict: Verdict): boolean =>
    ruled.some(
      (other) =>
        subjectOf(other) === subjectOf(verdict) ||
        (other.rule === 'columnRetyped' && other.column === verdict.column && other.severity === 'fail'),
    );
  // A stored change, or a fault that still stands, may be older than a mask.
  const masks = new Map([[record.name, maskedIn(record)]]);
  const untold = unusual.filter((verdict) => !isTold(verdict));
  const verdicts = [...ruled, ...untold.map((verdict) => maskFinding(verdict, masks))];
  const raised = verdicts.map(raisedOf);
  const remembered = accepted.length > 0 && { acceptedFindings: accepted.map(({ finding }) => finding) };
  return { verdicts, outcome: { ...after.outcome, ...standing, raised, ...remembered } };
}

/** Without what the config or other nodes can change while the table stays as it is. */
function tableAlone<State extends NodeState>(state: State | null | undefined): State | null {
  if (!state?.profile) return state ?? null;
  const { rows, repeatedKeys, columns } = state.profile;
  return { ...state, profile: { rows, repeatedKeys, columns } };
}

/** As if the run of `then` had been accepted. */
function pastSince({ startedAt }: UnsavedNode, { preceding, open, states }: Past): Past {
  return {
    open,
    preceding: preceding?.startedAt === startedAt ? null : preceding,
    states: states.map((state) => (state.startedAt === startedAt ? { ...state, accepted: true } : state)),
  };
}

/** As if `then` were the baseline. It comes from the profiles, and its rows are those that this run changed. */
function evidenceSince(then: UnsavedNode, { name, node, snapshot, change }: UnsavedNode, evidence: Evidence): Evidence {
  const { after, exclude } = evidence;
  const table =
    then.snapshot && snapshot ? compareProfiles(name, then.snapshot, snapshot, { exclude: [...exclude] }) : null;
  const rows = change ? { changed: change.changed.rows, removed: change.removed.rows } : null;
  return {
    ...evidence,
    before: stateOf(then),
    after: { ...after, outcome: after.outcome && { ...after.outcome, rows, baseline: then.uuid } },
    diff: compareNodes({ before: then.node, after: node, baseline: null, table }),
  };
}
