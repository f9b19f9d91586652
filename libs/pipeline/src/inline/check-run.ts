import { Engine } from '#engine';
import { requireReport } from '#history';
import type { DescribedRun } from '#ingest';
import type { RunDiff } from '#model';
import type { Context } from '../context.js';
import { admitRun, assertSameRun } from '../intake/attempts-of-run.js';
import { recordPolicy } from '../intake/policy.js';
import { baselineRunOf } from '../steps/baseline.js';
import { withLineage } from '../steps/lineage.js';
import { pair } from '../steps/node-work.js';
import { concludeRun } from '../verdict/conclude-run.js';
import { finishAll, snapshotAll, takeTurn } from './drive.js';
import { takeMasks } from '../intake/take-masks.js';

/** Snapshots a run's tables, compares them with the baseline and gives the verdict, all in this process. */
export async function checkDescribedRun(given: Context, described: DescribedRun): Promise<RunDiff> {
  const context = await takeMasks(given, described.run);
  const { history, config } = context;
  const outcome = await Engine.with(context, async (engine) => {
    const admitted = await admitRun(context, engine, described);
    if ('holder' in admitted) return admitted;
    const { run, replaces } = admitted;
    const records = await snapshotAll(engine, context, admitted.records);
    const turn = await takeTurn(context, {
      run,
      records,
      replaces,
      baselineRun: (db) => baselineRunOf(db, config, run),
      compare: async (baseline) => finishAll(engine, context, pair(await withLineage(records, baseline), baseline)),
      async conclude(db, compared) {
        await recordPolicy(db, config, run);
        return concludeRun(db, config, compared, context.now);
      },
    });
    if ('holder' in turn && !described.superseded) assertSameRun(turn.holder, run);
    return turn;
  });
  if (!('holder' in outcome)) return outcome;
  return { ...(await history.read((db) => requireReport(db, outcome.holder))), stored: true };
}
