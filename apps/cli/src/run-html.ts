import { nodeProfile } from '#pipeline';
import { codeOf, type ProfilePair, type RowsProfile, type RunDiff, type RunReference } from '#model';
import { withContext } from './context.js';
import { writeHtml } from './html-file.js';
import { serverFor, type ServerOptions } from './server-client.js';
import type { Terminal } from './terminal.js';

type ProfileOf = (run: RunReference, node: string) => Promise<RowsProfile>;

/** Profiles are most of the file, so only so many nodes have theirs, those with findings first. */
const MOST_PROFILED_NODES = 50;

/** Does what `--html` asks, if it was given. */
export async function saveRunAsHtml(
  terminal: Terminal,
  options: ServerOptions & { html?: string },
  report: RunDiff,
): Promise<void> {
  if (options.html === undefined) return;
  const { environment } = report;
  const server = serverFor(terminal, { ...options, environment });
  const profiles = server
    ? await profilesOf(report, (run, node) => server.profile(run, node))
    : await withContext(terminal, {}, (context) =>
        profilesOf(report, (run, node) => nodeProfile(context, { ...run, environment }, node)),
      );
  await writeHtml(options.html, { kind: 'run', report, profiles });
}

async function profilesOf({ run, nodes }: RunDiff, profileOf: ProfileOf): Promise<[string, ProfilePair][]> {
  const changed = nodes
    .filter(({ baseline, table }) => baseline && table?.status === 'different')
    .sort((a, b) => Number(a.routine) - Number(b.routine));
  const profiles: [string, ProfilePair][] = [];
  for (const { name, baseline } of changed.slice(0, MOST_PROFILED_NODES)) {
    try {
      profiles.push([name, { before: await profileOf(baseline!, name), after: await profileOf(run, name) }]);
    } catch (error) {
      // An old run's baseline may have been pruned.
      if (codeOf(error) !== 'run_not_found') throw error;
    }
  }
  return profiles;
}
