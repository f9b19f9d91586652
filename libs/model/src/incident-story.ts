import { z } from 'zod';
import { Severity } from './finding.js';
import { Incident, IncidentDetail } from './listings.js';
import { RunStatus } from './run-diff.js';
import { Silence } from './silence.js';

export const TimelineEntry = z
  .object({
    at: z.iso.datetime(),
    kind: z.enum(['run', 'opened', 'worse', 'resolved', 'alert', 'silenced', 'unsilenced', 'accepted']),
    /** What happened, in a sentence. */
    text: z.string(),
    pipeline: z.string().nullable(),
    runId: z.string().optional(),
    /** Of a run. */
    status: RunStatus.optional(),
    findingId: z.string().optional(),
    severity: Severity.optional(),
    actor: z.string().optional(),
    comment: z.string().optional(),
  })
  .meta({ id: 'TimelineEntry' });
export type TimelineEntry = z.infer<typeof TimelineEntry>;

export const ReachedNode = z
  .object({
    pipeline: z.string(),
    node: z.string(),
    owner: z.string().nullable(),
    /** Those that show the fault. With none, its rows do. */
    columns: z.array(z.string()),
    exposures: z.array(z.string()),
    /** The incident's findings on it. */
    findings: z.int(),
  })
  .meta({ id: 'ReachedNode' });
export type ReachedNode = z.infer<typeof ReachedNode>;

/** An incident's page. */
export const IncidentStory = IncidentDetail.extend({
  /** The run that last raised it, whose diff has the evidence. Null once that is pruned. */
  evidence: z.object({ pipeline: z.string(), id: z.string() }).nullable(),
  /** Each pipeline's part in it, the cause's first. Each is accepted by itself. */
  parts: z.array(Incident),
  /** The nodes below the cause that it reached. */
  reached: z.array(ReachedNode),
  /** The active silences that cover any of its open findings. */
  silences: z.array(Silence),
  /** Oldest first. Of each pipeline's runs it has the one that opened it and the last 50. */
  timeline: z.array(TimelineEntry),
}).meta({ id: 'IncidentStory' });
export type IncidentStory = z.infer<typeof IncidentStory>;
