import { codeOf, type ProfilePair, type RowsProfile, type RunDiff, type RunReference } from '#model';
import { writeHtml } from './html-file.js';

type ProfileOf = (run: RunReference & { environment: string }, node: string) => Promise<RowsProfile>;

/** Profiles are most of the file, so only so many nodes have theirs, those with findings first. */
const MOST_PROFILED_NODES = 50;

/** Does what `--html` asks, if it was given. */
export async function saveRunAsHtml({ html }: { html?: string }, report: RunDiff, source: ProfileOf): Promise<void> {
  if (html !== undefined) await writeHtml(html, { kind: 'run', report, profiles: await profilesOf(report, source) });
}

async function profilesOf(
  { run, nodes, environment }: RunDiff,
  profileOf: ProfileOf,
): Promise<[string, ProfilePair][]> {
  // A table with an error and counts was checked in part, as when a measure is bad.
  const changed = nodes
    .filter(({ table }) => table?.status === 'different' || (table?.status === 'error' && table.rows))
    .flatMap(({ name, baseline, routine }) => (baseline ? { name, baseline, routine } : []))
    .sort((a, b) => Number(a.routine) - Number(b.routine));
  const profiles: [string, ProfilePair][] = [];
  for (const { name, baseline } of changed.slice(0, MOST_PROFILED_NODES)) {
    try {
      const before = await profileOf({ ...baseline, environment }, name);
      profiles.push([name, { before, after: await profileOf({ ...run, environment }, name) }]);
    } catch (error) {
      // An old run's baseline may have been pruned.
      if (codeOf(error) !== 'run_not_found') throw error;
    }
  }
  return profiles;
}
