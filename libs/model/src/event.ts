import { z } from 'zod';
import { Finding, Resolution } from './finding.js';
import { RunSummary } from './run-diff.js';

/** `runs` and `findings` are for anyone to read. The other two carry the workers' tasks. */
export const TOPICS = {
  runs: 'driftline.runs',
  findings: 'driftline.findings',
  snapshots: 'driftline.work.snapshots',
  diffs: 'driftline.work.diffs',
} as const;
export type Topic = (typeof TOPICS)[keyof typeof TOPICS];

/** The events of 0.1.0, which an outbox or a topic may still hold, lack every field that has a default. */
const nameOrNull = z.string().nullable().default(null);

/** Who looks after a node, and where its table is. */
export const Whereabouts = z.object({ owner: nameOrNull, table: nameOrNull });
export type Whereabouts = z.infer<typeof Whereabouts>;

const FindingChange = Finding.extend({
  ...Whereabouts.shape,
  /** As its alerts have them. */
  incident: Whereabouts.nullable().default(null),
  pipeline: z.string(),
  environment: z.string(),
  /** The run that raised, mended or accepted it. */
  runId: z.string(),
  resolution: Resolution.nullable(),
});

const envelope = z.object({
  specversion: z.literal('1.0'),
  id: z.string(),
  source: z.string(),
  subject: z.string(),
  time: z.iso.datetime(),
  datacontenttype: z.literal('application/json'),
  /** The pipeline's name. */
  partitionkey: z.string(),
  /** Counts a pipeline's events over both topics from 1, padded with zeros so that it sorts as text. */
  sequence: z.string(),
});

export const RunEvent = envelope.extend({
  type: z.literal('driftline.run.concluded'),
  data: RunSummary.extend({ owner: nameOrNull }),
});
export type RunEvent = z.infer<typeof RunEvent>;

/** `updated` is a change of severity. */
export const FindingEvent = envelope.extend({
  type: z.enum(['driftline.finding.opened', 'driftline.finding.updated', 'driftline.finding.resolved']),
  data: FindingChange,
});
export type FindingEvent = z.infer<typeof FindingEvent>;

/** An event before the outbox has numbered it. */
export type EventDraft = Pick<RunEvent, 'type' | 'subject' | 'data'> | Pick<FindingEvent, 'type' | 'subject' | 'data'>;

// Keeps an event under Kafka's default limit of 1 MB. The run's report has them all.
const MAX_EVENT_SOURCES = 100;

export function runConcluded(run: RunSummary, owner: string | null): EventDraft {
  return {
    type: 'driftline.run.concluded',
    subject: run.id,
    data: { ...run, owner, sources: run.sources.slice(0, MAX_EVENT_SOURCES) },
  };
}

/** One table's work. `id` is a node's uuid or a comparison's id; the rest is in the history. */
export const Task = z.object({ kind: z.enum(['snapshot', 'compare', 'prove', 'comparison']), id: z.string() });
export type Task = z.infer<typeof Task>;
