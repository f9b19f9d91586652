import type { DataCommit, PinnedCommit } from '#sources';

/** A node's table through time. */
export interface Timeline<Commit extends DataCommit = DataCommit> {
  node: string;
  dependsOn: readonly string[];
  commits: readonly Commit[];
}

/** The commits that one run of the pipeline made, as far as their times tell. */
export interface PastRun<Commit extends DataCommit = PinnedCommit> {
  /** The times of its first and last commit. */
  fromMs: number;
  untilMs: number;
  /** The node that wrote last. */
  last: string;
  written: Set<string>;
  /** Each table that existed by then, as the run left it. */
  states: Map<string, Commit>;
}

const MINUTE_MS = 60_000;
/** Where a table's commits come more often than this, each is a run. */
const LEAST_PERIOD_MS = 10 * MINUTE_MS;
const LONGEST_WRITE_MS = 30 * MINUTE_MS;

/**
 * Groups the tables' commits into runs, oldest first. A run ends when one of its tables is written again, or with a
 * pause of a quarter of the pipeline's period, unless what follows is a step that waited for the run's tables.
 */
export function pastRuns<Commit extends DataCommit>(timelines: readonly Timeline<Commit>[]): PastRun<Commit>[] {
  const periods = timelines.map(({ commits }) => periodOf(commits));
  const pauseMs = Math.max(MINUTE_MS, Math.min(...periods.filter((period) => period > 0), 1440 * MINUTE_MS) / 4);
  const writes = timelines
    .flatMap((timeline, index) => {
      // A step may commit more than once, such as a DELETE and then an append.
      const writeMs = periods[index]! < LEAST_PERIOD_MS ? 0 : Math.min(periods[index]! / 20, LONGEST_WRITE_MS);
      return timeline.commits.map((commit) => ({ ...timeline, commit, writeMs }));
    })
    .sort((a, b) => a.commit.timeMs - b.commit.timeMs);

  const runs: PastRun<Commit>[] = [];
  const states = new Map<string, Commit>();
  for (const { node, dependsOn, commit, writeMs } of writes) {
    const previous = states.get(node);
    states.set(node, commit);
    if (commit.inherited) continue;
    const run = runs.at(-1);
    const timeMs = Math.max(commit.timeMs, (run?.untilMs ?? 0) + 1);
    const belongs = run?.written.has(node)
      ? commit.timeMs - previous!.timeMs < writeMs
      : run && (timeMs - run.untilMs < pauseMs || dependsOn.some((input) => run.written.has(input)));
    const end = { untilMs: timeMs, last: node, states: new Map(states) };
    if (run && belongs) Object.assign(run, end).written.add(node);
    else runs.push({ fromMs: timeMs, written: new Set([node]), ...end });
  }
  return runs;
}

/** The time from one run's commits to the next's: a high quantile of the gaps, but never a lone pause. 0 if unknown. */
function periodOf(commits: readonly DataCommit[]): number {
  const gaps = commits.slice(1).map(({ timeMs }, index) => timeMs - commits[index]!.timeMs);
  return gaps.sort((a, b) => b - a)[Math.max(1, Math.floor(gaps.length / 10))] ?? 0;
}
