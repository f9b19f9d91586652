import { scopesAwaitingPrune, type Scope } from '#history';
import { messageOf, type RunDiff } from '#model';
import type { Context } from '#pipeline';
import { pruningText } from '#report';
import { pruneChecked } from './prune-history.js';
import { shrinkHistory } from './shrink-history.js';

/**
 * Looks after the history once a check has given its verdicts. It gives what the user should be told, and never
 * throws: the verdicts stand whatever happens here, and the next check takes up what is left.
 */
export async function afterCheck(context: Context, reports: readonly RunDiff[], now = new Date()): Promise<string[]> {
  const notes: string[] = [];
  const attempt = (failure: string, work: () => Promise<unknown>): Promise<unknown> =>
    work().catch((error: unknown) => context.signal?.aborted || notes.push(`${failure} ${messageOf(error)}`));
  for (const scope of scopesOf(reports.filter(({ stored }) => !stored))) {
    await attempt('The history was not pruned.', async () => {
      const own = reports.filter((report) => isSame(scopeOf(report), scope));
      // A job may fail to save its history. The one that it restored then still finds its baseline's files.
      const rows = new Set(
        own.flatMap(({ run, baseline, stored }) => (stored ? [] : [run.id, baseline?.id ?? run.id])),
      );
      // A stories folder gives every earlier run again, and one that had been removed would be checked anew.
      const spared = { rows, history: new Set([...rows, ...own.map(({ run }) => run.id)]) };
      const dryRun = (await context.history.read(scopesAwaitingPrune)).some((one) => isSame(one, scope));
      const report = await pruneChecked(context, now, { scope, spared }, { dryRun });
      if (report && dryRun) notes.push(`${scope.pipeline} is past its retention. ${pruningText(report)[0]} ${ADVICE}`);
    });
    await attempt('Older snapshots were left whole.', () => shrinkHistory(context, scope.pipeline));
  }
  return notes;
}

const ADVICE = 'Nothing is removed until you have run "driftline prune" once. From then on, each check prunes.';

const scopeOf = ({ run, environment }: RunDiff): Scope => ({ pipeline: run.pipeline, environment });

const isSame = (a: Scope, b: Scope): boolean => a.pipeline === b.pipeline && a.environment === b.environment;

function scopesOf(reports: readonly RunDiff[]): Scope[] {
  return [...new Map(reports.map(scopeOf).map((scope) => [JSON.stringify(scope), scope])).values()];
}
