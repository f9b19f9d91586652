import { z } from 'zod';
import { Finding } from './finding.js';
import { ColumnLineage, NodeKey } from './lineage.js';
import { Proof } from './proof.js';
import { NodeStatus, RunReference } from './run.js';
import { TableDiff } from './table-diff.js';

export const Cause = z.enum(['sql', 'config', 'transformation', 'status', 'data']);
export type Cause = z.infer<typeof Cause>;

export const LogicChange = z.object({
  kind: z.enum(['sql', 'config', 'transformation']),
  /** Short hashes of the logic, which formatting does not change. */
  before: z.string(),
  after: z.string(),
  /** The hunks of a unified diff. */
  diff: z.string(),
});
export type LogicChange = z.infer<typeof LogicChange>;

export const LOGIC_WORDS = { sql: 'SQL', config: 'config', transformation: 'transformations' };

const pair = <T extends z.ZodType>(side: T): z.ZodObject<{ before: z.ZodNullable<T>; after: z.ZodNullable<T> }> =>
  z.object({ before: side.nullable(), after: side.nullable() });

export const NodeDiff = z
  .object({
    name: z.string(),
    change: z.enum(['unchanged', 'source', 'impacted', 'added', 'removed', 'skipped', 'unknown']),
    causes: z.array(Cause),
    /** The sources that its change comes from. */
    impactedBy: z.array(z.string()),
    /** Its change led to no finding, and is no more than new rows where a fault lies above it. */
    routine: z.boolean(),
    /** It is `skipped` because the run was of other tables, and its own is checked when it is written. */
    resting: z.literal(true).optional(),
    dependsOn: z.array(z.string()),
    /** Those that look like `pipeline/node`, and name no node of any pipeline. */
    unknownInputs: z.array(z.string()).optional(),
    /** The node of another pipeline that writes its table, as `pipeline/node`. */
    writtenBy: z.string().optional(),
    owner: z.string().nullable(),
    /** The run that it was compared with. That is not the run's baseline where the node had no snapshot there. */
    baseline: RunReference.nullable(),
    status: pair(NodeStatus),
    durationMs: pair(z.number()),
    /** As the pipeline reported them. */
    rowsWritten: pair(z.number()),
    logic: z.array(LogicChange),
    /** The name that it had in the baseline, where that was another. */
    renamedFrom: z.string().optional(),
    key: NodeKey.optional(),
    lineage: ColumnLineage.optional(),
    proof: Proof.optional(),
    /** For each source of findings whose fault reached it: the columns that show it. With none, its rows do. */
    reachedBy: z.array(z.object({ source: z.string(), columns: z.array(z.string()) })).optional(),
    exposures: z.array(z.string()).optional(),
    /** Null for a node that has no table, or did not succeed. */
    table: TableDiff.nullable(),
  })
  .meta({ id: 'NodeDiff' });
export type NodeDiff = z.infer<typeof NodeDiff>;

export const RunStatus = z.enum(['pending', 'ok', 'warn', 'fail', 'error']);
export type RunStatus = z.infer<typeof RunStatus>;

export const RunDiff = z
  .object({
    reportVersion: z.literal(1),
    status: RunStatus,
    /** The cause, in a sentence or two. */
    summary: z.string(),
    run: RunReference,
    baseline: RunReference.nullable(),
    environment: z.string(),
    startedAt: z.iso.datetime(),
    /** A later run had already been judged, so this one opened and resolved nothing. */
    late: z.boolean(),
    /** Set in the answer to a run that had been checked before: this is the verdict that it got then. */
    stored: z.literal(true).optional(),
    /** The likeliest cause of the findings comes first. A node of another pipeline is `pipeline/node`. */
    sources: z.array(z.string()),
    impacted: z.array(z.string()),
    /** The nodes and inputs whose tables are still those of an earlier run, because they or a node above them failed. */
    stale: z.array(z.string()),
    /** The git commits of the baseline and of the run. */
    commit: pair(z.string()),
    nodes: z.array(NodeDiff),
    findings: z.array(Finding),
  })
  .meta({ id: 'RunDiff' });
export type RunDiff = z.infer<typeof RunDiff>;

/** A run as lists show it. */
export const RunSummary = z
  .object({
    pipeline: z.string(),
    id: z.string(),
    environment: z.string(),
    startedAt: z.iso.datetime(),
    status: RunStatus,
    summary: z.string(),
    baseline: RunReference.nullable(),
    sources: z.array(z.string()),
    findings: z.int(),
    accepted: z.boolean(),
  })
  .meta({ id: 'RunSummary' });
export type RunSummary = z.infer<typeof RunSummary>;

export interface Page<T> {
  items: T[];
  /** Pass it as `cursor` for the page after this one. */
  next: string | null;
}

export const Acceptance = z.object({ run: RunSummary, resolved: z.array(Finding) }).meta({ id: 'Acceptance' });
export type Acceptance = z.infer<typeof Acceptance>;
