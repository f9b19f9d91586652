import { z } from 'zod';
import { Cell, Row } from './table-diff.js';

export const Severity = z.enum(['warn', 'fail']);
export type Severity = z.infer<typeof Severity>;

/** Where a measure's history says that it should lie. */
export const Band = z.object({ expected: z.number(), low: z.number(), high: z.number() }).meta({ id: 'Band' });
export type Band = z.infer<typeof Band>;

/**
 * `adopted`: nobody accepted the change and it was not seen to be undone, but it has become the baseline.
 * `moved`: it was traced to another incident, in which it goes on.
 */
export const Resolution = z.enum(['mended', 'accepted', 'removed', 'adopted', 'moved']);
export type Resolution = z.infer<typeof Resolution>;

/** The node of another pipeline at which a finding's incident began. */
export const Upstream = z
  .object({
    pipeline: z.string(),
    node: z.string(),
    owner: z.string().nullable(),
    /** How the incident had ended there when the finding was raised. Null while it was open. */
    resolution: Resolution.nullable(),
    /** The node of the finding's own pipeline through which it came. */
    input: z.string(),
  })
  .meta({ id: 'Upstream' });
export type Upstream = z.infer<typeof Upstream>;

/** What a node is called outside its pipeline. */
export const nodeLabel = (pipeline: string, node: string): string => `${pipeline}/${node}`;

export const Finding = z
  .object({
    /** The same in every run for as long as the finding stays open. */
    id: z.string(),
    /** Null outside the history's verdicts: in a comparison, or in a run that arrived late. */
    incidentId: z.string().nullable(),
    rule: z.string(),
    severity: Severity,
    node: z.string(),
    column: z.string().nullable(),
    /** Set where it is about one segment: the values of the node's `by` columns. */
    segment: Row.optional(),
    /** The node that the finding traces back to. One of another pipeline is `pipeline/node`, and has `upstream`. */
    source: z.string(),
    upstream: Upstream.optional(),
    /** Set where the evidence does not choose between several sources. `source` is the first of them. */
    suspects: z.array(z.string()).optional(),
    /** What the rule measured, in the threshold's unit. Null for a rule that has no threshold. */
    observed: z.number().nullable(),
    threshold: z.number().nullable(),
    /** The place in the config that set, or would set, the threshold or severity. */
    thresholdSource: z.string(),
    /** Set where the threshold is `auto`. `observed` is then the measure itself, and `threshold` an edge of the band. */
    band: Band.optional(),
    before: Cell,
    after: Cell,
    message: z.string(),
  })
  .meta({ id: 'Finding' });
export type Finding = z.infer<typeof Finding>;

/** What a rule says, before the finding is traced to a source and given its ids. */
export type Observation = Omit<Finding, 'id' | 'incidentId' | 'source' | 'suspects' | 'upstream'>;

/** Orders verdicts: nothing, then `warn`, then `fail`. */
export function rankOf(severity: Severity | undefined): number {
  return severity === undefined ? 0 : Severity.options.indexOf(severity) + 1;
}

export function worstOf(findings: readonly { severity: Severity }[]): Severity | undefined {
  return Severity.options.findLast((severity) => findings.some((finding) => finding.severity === severity));
}

/** Equal for findings that are about the same thing. */
export function subjectOf({
  node,
  rule,
  column,
  segment,
}: Pick<Finding, 'node' | 'rule' | 'column' | 'segment'>): string {
  return JSON.stringify([node, rule, column, ...(segment ? [segment] : [])]);
}

export const SCHEMA_RULES: readonly string[] = ['columnAdded', 'columnRemoved', 'columnRetyped', 'columnRenamed'];

/** These say that Driftline could not look, and nothing about the data. */
export const ERROR_RULES: readonly string[] = ['tableUnreadable', 'checkFailed'];

/**
 * Equal for findings of which the second is no news to someone who heard the first. Another segment or another figure
 * is the same kind of failure. Each change of schema and each new reason for an error is a kind of its own.
 */
export function kindOf({ id, node, rule, column, after }: Finding): string {
  const isParticular = SCHEMA_RULES.includes(rule) || ERROR_RULES.includes(rule);
  return JSON.stringify([node, rule, column, ...(isParticular ? [id, after] : [])]);
}
