import { z } from 'zod';
import { ColumnRef } from './lineage.js';
import { setting } from './setting.js';
import { VersionName } from './table-pin.js';

export const MAX_NODES = 10_000;
export const DEFAULT_ENVIRONMENT = 'default';

/** A pipeline's, node's, run's or environment's name. */
export const Name = z
  .string()
  .min(1, 'must not be empty')
  .max(400, 'must be at most 400 characters')
  // oxlint-disable-next-line no-control-regex
  .regex(/^[^\u0000-\u001f\u007f]*$/, 'must not hold control characters')
  .refine((name) => !/\p{Cs}/u.test(name), 'must be valid Unicode')
  // Three names share an index entry, which PostgreSQL limits to 2,704 bytes.
  .refine((name) => new TextEncoder().encode(name).length <= 800, 'must be at most 800 bytes');

/** Python writes a value that it lacks as null. */
const optional = <T>(schema: z.ZodType<T>, description: string): z.ZodOptional<z.ZodType<T | undefined>> =>
  setting(
    schema.nullable().transform((given) => given ?? undefined),
    description,
  );

/** A list, or its only item. */
export const listOf = <T extends z.ZodString>(item: T, alone: T = item): z.ZodType<string[], string | string[]> =>
  z.union([z.array(item), alone], 'must be a name or a list of names').transform((given) => [given].flat()) as never;

/** Names to match, which need not exist yet. So `a, b` without its brackets would match nothing, and nobody would know. */
export const NamesToMatch = listOf(
  Name,
  Name.refine((name) => !name.includes(','), 'has a comma. Write a list as [a, b], and one such name as ["a, b"]'),
);

export const NodeStatus = z.enum(['success', 'failed', 'skipped']);
export type NodeStatus = z.infer<typeof NodeStatus>;

export const RunNode = z
  .strictObject({
    name: Name.describe('The same in every run.'),
    status: NodeStatus.default('success').describe('How it ended.'),
    dependsOn: optional(listOf(Name), 'The nodes that it reads.'),
    sql: optional(z.string(), 'Its SQL. White space, comments and the case of unquoted words do not count.'),
    compiledSql: optional(z.string(), '`sql` with its templates filled in. A change in either is a change of SQL.'),
    executedSql: optional(z.string(), 'Its query exactly as it ran, for replays. By default `compiledSql`, or `sql`.'),
    dialect: optional(z.string(), 'The dialect of its SQL, such as `snowflake`. By default `duckdb`.'),
    lineage: optional(
      z.strictObject({
        columns: z
          .array(
            z.strictObject({
              name: z.string().describe('A column of its table.'),
              from: z.array(ColumnRef).describe('The input columns whose values go into it.'),
            }),
          )
          .describe('Where each column comes from.'),
        rows: optional(z.array(ColumnRef), 'The input columns by which rows are joined, filtered or grouped.'),
      }),
      'Its column lineage. By default that is read from its SQL.',
    ),
    exposures: optional(listOf(Name), 'What uses its table outside the pipeline, such as a dashboard.'),
    config: optional(z.record(z.string(), z.unknown()), 'Its settings. A change in them is a change of logic.'),
    transformations: optional(z.array(z.unknown()), 'Its steps. A change in them is a change of logic.'),
    table: optional(z.string().min(1), "Its table. A path starts from the description's folder."),
    relation: optional(
      z.string().min(1),
      "What the pipeline calls its table, where that is no table reference. The config's `locations` may map it.",
    ),
    rowsWritten: optional(z.int().nonnegative(), 'How many rows it wrote.'),
    version: optional(VersionName, 'The Delta version that it wrote, or the id of the Iceberg snapshot, in quotes.'),
    overwritten: optional(z.boolean(), 'A later run has written its table, so it has rows only at its `version`.'),
    key: optional(listOf(z.string()), "The columns that identify a row. The config's `key` wins."),
    keyFrom: optional(z.enum(['uniqueKey', 'test']), "What gave `key`, where dbt's `unique_key` or a test did."),
    // A mistake in these is the error of one node, so they are kept as written and read by `declaredBy`.
    exclude: optional(z.unknown(), "A list of columns whose values do not matter. The config's `exclude` wins."),
    time: optional(z.unknown(), "The column that says when a row happened. The config's `time` wins."),
    rules: optional(z.unknown(), 'Its rules, as the config writes them. A rule that the config sets for it wins.'),
    mask: optional(z.unknown(), 'A list of columns whose values are never shown, in any table. No later run lifts it.'),
    meta: optional(z.unknown(), "A dbt model's `meta.driftline`, which may hold `key` and the four settings above."),
    durationMs: optional(z.number().nonnegative(), 'How long it took, in milliseconds.'),
    owner: optional(Name, 'Who looks after it.'),
    error: optional(z.string(), 'Why it failed.'),
    tests: optional(
      z.array(
        z.strictObject({
          name: z.string().describe("The test's name."),
          status: z.enum(['passed', 'warned', 'failed']).describe('How it ended.'),
          column: optional(z.string(), 'The column that it tests.'),
          failures: optional(z.int().nonnegative(), 'How many rows failed it.'),
        }),
      ),
      "The results of the pipeline's own tests of this node.",
    ),
  })
  .meta({ id: 'RunNode' });
export type RunNode = z.infer<typeof RunNode> & { watch?: Watch };

/** Whether an edit of the node would show. `executedSql` does not count, as it may differ in every run. */
export function describesLogic({ sql, compiledSql, config, transformations }: RunNode): boolean {
  return [sql, compiledSql, config, transformations].some(Boolean);
}

/** What Driftline itself notes on a node of a pipeline whose tables are checked apart. The history stores it. */
export interface Watch {
  /** Equal for the nodes that lineage links, which are checked together. */
  group: string;
  isAlone: boolean;
  /** The pattern that matched its table. */
  pattern?: string;
  /** Set where the run did not look at its table: the uuid of the record that last did. */
  restsOn?: string;
}

const RunId = z.union(
  [
    Name.refine((id) => id !== 'latest' && id !== 'previous', 'must not be "latest" or "previous", which are reserved'),
    z.int().transform(String),
  ],
  'must be text or a whole number',
);

/** The native description of a run. */
export const Run = z
  .strictObject({
    pipeline: Name.describe("The pipeline's name."),
    namespace: optional(
      Name,
      "OpenLineage's namespace. If another has used the pipeline's name first, the pipeline is `name@namespace`.",
    ),
    id: optional(RunId, 'With the pipeline and the environment, it identifies the run.'),
    environment: optional(Name, 'Keeps the runs of, say, `prod` and `dev` apart.'),
    startedAt: optional(
      z.iso.datetime({ offset: true, error: 'must be a time with a zone, such as 2026-12-01T02:00:00Z' }),
      'When it started, such as `2026-12-01T02:00:00Z`.',
    ),
    commit: optional(Name, "The git commit of the pipeline's code."),
    partial: optional(z.boolean(), 'It lists only the nodes that ran, so the others have not been removed.'),
    nodes: z
      .array(RunNode)
      .min(1, 'must list at least one node')
      .max(MAX_NODES, `must list at most ${MAX_NODES} nodes`)
      .superRefine((nodes, context) => {
        const seen = new Set<string>();
        for (const [index, { name }] of nodes.entries()) {
          if (seen.has(name))
            context.addIssue({ code: 'custom', path: [index], message: `repeats the name "${name}"` });
          seen.add(name);
        }
      })
      .describe('Its steps, each with a name of its own.'),
  })
  .meta({ id: 'Run' });
export type Run = z.infer<typeof Run>;

/** A run as a program describes it, in which a node's `status` may be left out. */
export type RunDescription = Omit<Run, 'nodes'> & { nodes: (Omit<RunNode, 'status'> & { status?: NodeStatus })[] };

export const RunReference = z.object({ pipeline: z.string(), id: z.string() }).meta({ id: 'RunReference' });
export type RunReference = z.infer<typeof RunReference>;

export function runLabel({ pipeline, id }: RunReference): string {
  return `${pipeline}/${id}`;
}

/** A run's path in the API. */
export function runPathOf({ pipeline, environment, id }: Record<'pipeline' | 'environment' | 'id', string>): string {
  const query = environment === DEFAULT_ENVIRONMENT ? '' : `?environment=${encodeURIComponent(environment)}`;
  return `/v1/pipelines/${encodeURIComponent(pipeline)}/runs/${encodeURIComponent(id)}${query}`;
}
