import { z } from 'zod';
import { Incident } from './listings.js';
import { RunSummary } from './run-diff.js';

/**
 * How a pipeline stands, the most pressing first. `stopped`: its next run is long overdue. `waiting`: the config lists
 * it and it has never run. `pending`: its first run awaits its verdict. `retired`: somebody said that it was meant to stop.
 */
export const AttentionStatus = z.enum(['fail', 'error', 'stopped', 'warn', 'waiting', 'pending', 'ok', 'retired']);
export type AttentionStatus = z.infer<typeof AttentionStatus>;

/** A pipeline in one environment, with all that says whether somebody should look at it. */
export const AttentionRow = z
  .object({
    pipeline: z.string(),
    environment: z.string(),
    status: AttentionStatus,
    /** The pipeline's own or, if it has none, that of its gravest incident. */
    owner: z.string().nullable(),
    /** It has trouble, and silences cover all of it. */
    silenced: z.boolean(),
    /** The gravest that is open. One that is not silenced comes first, and then the oldest. */
    incident: Incident.nullable(),
    openIncidents: z.int(),
    lastRun: RunSummary.nullable(),
    /** Its last 14 runs, newest first. */
    recent: z.array(RunSummary.pick({ id: true, startedAt: true, status: true, accepted: true })),
    /** The usual time from one run to the next. Null until it has a habit. */
    usualGapMs: z.number().nullable(),
    /** With no run by then, it has stopped. */
    overdueAt: z.iso.datetime().nullable(),
  })
  .meta({ id: 'AttentionRow' });
export type AttentionRow = z.infer<typeof AttentionRow>;

export const AttentionPage = z
  .object({
    items: z.array(AttentionRow),
    next: z.string().nullable(),
    /** The rows that match every filter. */
    total: z.int(),
    /** The rows that match every filter but `status`. */
    counts: z.record(AttentionStatus, z.int()),
    /** What there is to filter by, whatever the filters are. */
    owners: z.array(z.string()),
    environments: z.array(z.string()),
  })
  .meta({ id: 'AttentionPage' });
export type AttentionPage = z.infer<typeof AttentionPage>;
