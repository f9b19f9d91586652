import { z } from 'zod';

/** Why somebody did something, in their own words. */
export const Comment = z
  .string()
  .max(2000, 'must be at most 2000 characters')
  // oxlint-disable-next-line no-control-regex
  .regex(/^[^\u0000]*$/, 'must not hold a null character');

export const CommentInput = z.strictObject({ comment: Comment.optional() }).meta({ id: 'CommentInput' });
export type CommentInput = z.infer<typeof CommentInput>;

/** Who does something, when and why. */
export interface Act {
  actor: string;
  now: Date;
  comment?: string;
}

export const AuditAction = z.enum([
  'run.accepted',
  'incident.accepted',
  'finding.accepted',
  'silence.created',
  'silence.ended',
  'pipeline.retired',
  'pipeline.restored',
]);
export type AuditAction = z.infer<typeof AuditAction>;

/** It names things and holds no value of any table, so no mask applies to it. */
export const AuditEntry = z
  .object({
    id: z.string(),
    at: z.iso.datetime(),
    actor: z.string(),
    action: AuditAction,
    comment: z.string().nullable(),
    /** Null for a silence that covers every pipeline, or every environment. */
    pipeline: z.string().nullable(),
    environment: z.string().nullable(),
    /** The id of the run, incident, finding or silence, or the pipeline's name. */
    target: z.string(),
    /** What was done, such as "Accepted rowCount on orders". */
    summary: z.string(),
    /** What an acceptance closed. */
    findings: z.array(
      z.object({
        id: z.string(),
        incidentId: z.string().nullable(),
        node: z.string(),
        rule: z.string(),
        column: z.string().nullable(),
      }),
    ),
  })
  .meta({ id: 'AuditEntry' });
export type AuditEntry = z.infer<typeof AuditEntry>;

/** Names a finding without any of its values, such as `nullRate on orders.price`. */
export const findingLabel = ({
  rule,
  node,
  column,
}: Pick<AuditEntry['findings'][number], 'rule' | 'node' | 'column'>): string =>
  `${rule} on ${node}${column === null ? '' : `.${column}`}`;
