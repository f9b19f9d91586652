import { z } from 'zod';
import { Comment } from './audit.js';
import { Duration } from './duration.js';
import type { Finding } from './finding.js';
import { Name } from './run.js';

export const SILENCE_MATCHERS = ['pipeline', 'environment', 'node', 'rule', 'column', 'incidentId'] as const;

/** Which findings send no alert, and for how long. A finding must match every matcher that is given. */
export const SilenceInput = z
  .strictObject({
    pipeline: Name.optional(),
    environment: Name.optional(),
    /** The finding's own node, or the node that it traces back to. */
    node: Name.optional(),
    rule: Name.optional(),
    column: Name.optional(),
    incidentId: Name.optional(),
    until: z.iso.datetime({ offset: true, error: 'must be a time such as 2026-12-01T02:00:00Z' }).optional(),
    duration: Duration.optional(),
    comment: Comment.optional(),
  })
  .refine(
    (input) => SILENCE_MATCHERS.some((matcher) => input[matcher] !== undefined),
    `must have at least one of: ${SILENCE_MATCHERS.join(', ')}`,
  )
  .refine(
    ({ until, duration }) => (until === undefined) !== (duration === undefined),
    'must have either "until" or "duration"',
  )
  .meta({
    id: 'SilenceInput',
    allOf: [
      { anyOf: SILENCE_MATCHERS.map((matcher) => ({ required: [matcher] })) },
      { oneOf: [{ required: ['until'] }, { required: ['duration'] }] },
    ],
  });
export type SilenceInput = z.infer<typeof SilenceInput>;

export const Silence = z
  .object({
    id: z.string(),
    pipeline: z.string().nullable(),
    environment: z.string().nullable(),
    node: z.string().nullable(),
    rule: z.string().nullable(),
    column: z.string().nullable(),
    incidentId: z.string().nullable(),
    comment: z.string().nullable(),
    /** Null where it was not recorded. */
    createdBy: z.string().nullable(),
    createdAt: z.iso.datetime(),
    until: z.iso.datetime(),
    active: z.boolean(),
  })
  .meta({ id: 'Silence' });
export type Silence = z.infer<typeof Silence>;

type Matchers = Pick<Silence, (typeof SILENCE_MATCHERS)[number]>;

type Scope = Record<'pipeline' | 'environment', string>;

/** Whether a silence is about a finding, whatever the time. Its `node` may also name the finding's `source`. */
export function isAbout(silence: Matchers, finding: Matchers & { source: string }): boolean {
  return SILENCE_MATCHERS.every(
    (key) =>
      silence[key] === null || silence[key] === finding[key] || (key === 'node' && silence.node === finding.source),
  );
}

/** The same, where `node` may also name the input through which another pipeline's fault came. */
export function isCovered(silence: Matchers, { pipeline, environment }: Scope, finding: Finding): boolean {
  const sources = [finding.source, finding.upstream?.input ?? finding.source];
  return sources.some((source) => isAbout(silence, { ...finding, pipeline, environment, source }));
}

/** Whether a silence is about a whole pipeline. */
export function coversAll(silence: Matchers, { pipeline, environment }: Scope): boolean {
  const about: Partial<Matchers> = { pipeline, environment };
  return SILENCE_MATCHERS.every((key) => silence[key] === null || silence[key] === about[key]);
}
