import { pipelineConfigOf, type Config } from '#config';
import {
  earlierNode,
  findRun,
  firstNode,
  nodesAcceptedAfter,
  nodesOf,
  runBefore,
  setStanding,
  updateRun,
  type Db,
  type NodeRecord,
  type RunRecord,
  type UnsavedNode,
} from '#history';
import { DriftlineError, runLabel } from '#model';
import { asNamedIn, byCurrentName } from '../names/current-names.js';

export interface Baseline {
  /** Null until the pipeline has a run without a failing finding. */
  run: RunRecord | null;
  /** By today's names: what each of the run's nodes is compared with, and the baseline's nodes that the run lacks. */
  nodes: Map<string, NodeRecord>;
}

/** The pinned run, or else the latest earlier one with no failing finding that is still unaccepted. */
export async function baselineRunOf(
  db: Db,
  config: Config,
  run: Pick<RunRecord, 'pipeline' | 'environment' | 'id' | 'startedAt'>,
): Promise<RunRecord | null> {
  const pinned = pipelineConfigOf(config, run.pipeline)?.baseline;
  if (pinned === undefined || pinned === run.id) return runBefore(db, run, { failing: false });
  const found = await findRun(db, run, pinned);
  if (found !== null && found.status !== 'pending') return found;
  const place = config.placeOf(['pipelines', run.pipeline, 'baseline']);
  const label = runLabel({ pipeline: run.pipeline, id: pinned });
  const advice = 'Pin a run that "driftline runs" lists, or remove the line.';
  throw new DriftlineError(
    'invalid_config',
    `${place}: the environment "${run.environment}" has no run ${label}. ${advice}`,
  );
}

/**
 * A node that was accepted since the baseline run takes that state. One that the baseline run did not build takes its
 * latest sound state, so a partial run hides no fault.
 */
export async function loadBaseline(db: Db, run: RunRecord | null, nodes: readonly UnsavedNode[]): Promise<Baseline> {
  const chosen = byCurrentName(run ? await nodesOf(db, run) : [], nodes);
  const accepted = byCurrentName(run && nodes[0] ? await nodesAcceptedAfter(db, run, nodes[0].startedAt) : [], nodes);
  for (const node of nodes) {
    const inRun = accepted.get(node.name) ?? chosen.get(node.name);
    const sound =
      inRun && inRun.standing !== 'none'
        ? inRun
        : ((await earlierNode(db, node, ['good'])) ??
          (await earlierNode(db, node, ['doubtful'])) ??
          // A node that has failed since its first run is compared with that run, so that its changes are still seen.
          (await firstNode(db, node, 'failing')));
    if (sound) chosen.set(node.name, asNamedIn(node, (node.pin && (await lastWithSnapshot(db, sound))) ?? sound));
  }
  return { run, nodes: chosen };
}

const MOST_UNSEEN_RUNS = 30;

/** A run that was checked only after the next had overwritten its files has no rows, and must not hide a fault. */
async function lastWithSnapshot(db: Db, start: NodeRecord): Promise<NodeRecord | null> {
  let record: NodeRecord | null = start;
  for (let step = 0; record && !record.snapshot && step < MOST_UNSEEN_RUNS; step++) {
    const startedAt: string = new Date(Date.parse(record.startedAt) - 1).toISOString();
    record = await earlierNode(db, { ...record, startedAt }, ['good']);
  }
  return record?.snapshot ? record : null;
}

/** Lets a run be a baseline whatever it raised. Unlike an acceptance, it leaves what `auto` has learned. */
export async function adoptRun(db: Db, run: RunRecord): Promise<void> {
  await updateRun(db, run, { failing: false });
  const built = (await nodesOf(db, run)).filter(({ standing }) => standing !== 'none');
  await setStanding(db, built, 'good');
}
