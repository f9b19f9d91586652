import type { Scope } from '#history';
import type { DescribedRun } from '#ingest';
import { DEFAULT_ENVIRONMENT, type RunDiff } from '#model';
import { checkDescribedRun } from './check-run.js';
import type { Context } from '../context.js';
import { settleRun } from '../intake/settle-run.js';

/** Checks runs in their order, and calls `sendAlerts` after each one that no later run has replaced. */
export async function checkDescribedRuns(
  context: Context,
  runs: readonly DescribedRun[],
  sendAlerts: (scope: Scope) => Promise<void>,
): Promise<RunDiff[]> {
  const checked: RunDiff[] = [];
  for (const given of runs) {
    const described = { ...given, run: await settleRun(context, given.run) };
    const { pipeline, environment = DEFAULT_ENVIRONMENT } = described.run;
    checked.push(await checkDescribedRun(context, described));
    if (!described.superseded) await sendAlerts({ pipeline, environment });
  }
  return checked;
}
