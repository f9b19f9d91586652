import { Lineage } from '#causes';
import { Engine } from '#engine';
import { nodesOf, stillPending, type Db, type NodeRecord, type RunRecord } from '#history';
import { DriftlineError, runLabel, suggestion, type RunDiff } from '#model';
import { finishAll } from '../inline/drive.js';
import type { Context } from '../context.js';
import { ask, pair, type Compared } from '../steps/node-work.js';
import { standaloneFindings } from '../verdict/incidents.js';
import { judgeRun, type Judgement } from '../verdict/judge-run.js';
import { runDiffOf, type RunVerdict } from '../verdict/run-report.js';
import type { CheckedNode } from '../verdict/compared.js';
import { habitsOf } from '../verdict/past.js';
import { withCurrentMask } from '../masks/mask-node.js';
import { byCurrentName } from '../names/current-names.js';
import { withDeclaredMasks } from '../masks/declared-masks.js';
import { asLastSeen, lastLooks } from '../watched/resting.js';

/** Any two runs, judged by today's rules. It changes nothing in the history. With `node`, only that one is reported. */
export async function compareRuns(given: Context, from: RunRecord, to: RunRecord, node?: string): Promise<RunDiff> {
  const context = await withDeclaredMasks(given);
  const { history, config } = context;
  for (const run of [from, to]) if (run.status === 'pending') throw stillPending(run);
  const [stored, right] = await history.read((db) => sidesOf(db, from, to));
  const left = [...byCurrentName(stored, right).values()];
  const needed = node === undefined ? () => true : neededFor(node, [...left, ...right], to);
  const earlier = new Map(left.filter(needed).map((record) => [record.name, withCurrentMask(config, record)]));
  const records = right.filter(needed).map((record) => {
    const error = record.error ?? (record.snapshot && earlier.get(record.name)?.error) ?? null;
    // A stored proof is of the run's own baseline.
    return { ...withCurrentMask(config, record), error, proof: null };
  });

  // The checks between nodes keep the results that they had, so the nodes are given no peers.
  const works = pair(records, earlier, []).map((work) => ({ ...work, spans: true }));
  const compared = await Engine.with(context, (engine) => finishAll(engine, context, works));
  const judge = async (nodes: readonly Compared[]): Promise<Judgement> => {
    const checked: CheckedNode[] = [];
    for (const one of nodes) {
      const { record } = one;
      const habits = await history.read((db) => habitsOf(db, record, true, earlier.get(record.name)));
      // Many runs together dilute a fault of one, so those that stood at the later run are taken as they were found.
      const faults =
        record.outcome?.faults?.filter(({ lasts, at }) => lasts && at > from.startedAt && record.change?.runs) ?? [];
      checked.push({ ...one, habits: habits && { ...habits, faults } });
    }
    return judgeRun(config, checked, earlier.values(), right);
  };
  let trace = await judge(compared);
  const asked = ask(compared, trace);
  if (trace.questions.size > 0)
    trace = await judge(await Engine.with(context, (engine) => finishAll(engine, context, asked)));
  const verdict = { ...trace, findings: standaloneFindings(to, trace.observations) };
  return runDiffOf(to, from, node === undefined ? verdict : narrow(verdict, node));
}

/** A table that rests in a run stands as it was last seen, unless it was not looked at between the two. */
async function sidesOf(db: Db, from: RunRecord, to: RunRecord): Promise<[NodeRecord[], NodeRecord[]]> {
  const [left, right] = [await asLastSeen(db, await nodesOf(db, from)), await nodesOf(db, to)];
  const same = new Set(left.map(({ uuid }) => uuid));
  const written = right.filter(({ node }) => !same.has(node.watch?.restsOn ?? ''));
  const seen = await lastLooks(db, written);
  return [left, right.map((record) => seen.get(record.name) ?? record)];
}

/** Where a node's change came from is known only from the nodes above it. */
function neededFor(name: string, records: NodeRecord[], to: RunRecord): (record: NodeRecord) => boolean {
  const nodes = new Map(records.map(({ node }) => [node.name, { name: node.name, dependsOn: node.dependsOn ?? [] }]));
  const start = nodes.get(name);
  if (start === undefined) {
    throw new DriftlineError(
      'node_not_found',
      `${runLabel(to)} has no node "${name}".${suggestion(name, [...nodes.keys()])}`,
    );
  }
  const names = new Set([start, ...new Lineage([...nodes.values()]).above(start)].map((node) => node.name));
  return (record) => names.has(record.name);
}

function narrow(verdict: RunVerdict, name: string): RunVerdict {
  const nodes = verdict.nodes.filter((node) => node.name === name);
  const involved = [name, ...nodes.flatMap(({ impactedBy }) => impactedBy)];
  return {
    nodes,
    sources: verdict.sources.filter((source) => involved.includes(source)),
    impacted: verdict.impacted.filter((impacted) => impacted === name),
    stale: verdict.stale.filter((stale) => stale === name),
    findings: verdict.findings.filter((finding) => finding.node === name),
  };
}
