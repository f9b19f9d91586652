import { z } from 'zod';
import { Duration } from './duration.js';
import { section } from './setting.js';

const limits = (maxAge: string, maxRuns: number): z.ZodType<{ maxAge: number; maxRuns: number }> =>
  section(
    z.strictObject({
      maxAge: Duration.prefault(maxAge).describe('A run is past the limit once it started longer ago than this.'),
      maxRuns: z
        .int()
        .positive()
        .default(maxRuns)
        .describe('A run is past the limit once its pipeline has this many newer runs in its environment.'),
    }),
  ).prefault({});

export const Retention = z.strictObject({
  rows: limits('30d', 30).describe('Which runs keep the copies of their tables.'),
  history: limits('365d', 100_000).describe('Which runs stay in the history at all.'),
  schedule: z.string().default('17 3 * * *').describe('When `serve` prunes: a cron expression, in UTC.'),
});
export type Retention = z.infer<typeof Retention>;

/** What pruning removed or, in a dry run, would remove. */
export interface PruneReport {
  reportVersion: 1;
  dryRun: boolean;
  runs: number;
  /** Of the runs that stay: the snapshots that keep only their profiles. */
  snapshots: number;
  findings: number;
  incidents: number;
  comparisons: number;
  /** Events that nothing ever took from the outbox. */
  events: number;
  files: number;
  bytes: number;
  /** The pipelines that were left alone, because nothing says which config is theirs. */
  skipped?: string[];
}
