import { z } from 'zod';

const text = z.string().nullish();
const settings = z.record(z.string(), z.unknown()).nullish();
const ids = z.array(z.string()).nullish();

const constraints = z.array(z.object({ type: text, columns: ids })).nullish();

const Metadata = z.object({
  generated_at: text,
  invocation_id: text,
  invocation_started_at: text,
  run_started_at: text,
  project_name: text,
  project_id: text,
  adapter_type: text,
  env: settings,
});

/** A model, seed, snapshot, source or test. Before dbt 1.3, `_code` was `_sql`. */
const Resource = z.object({
  unique_id: z.string(),
  resource_type: z.string(),
  name: z.string(),
  package_name: text,
  original_file_path: text,
  checksum: z.object({ checksum: text }).nullish().catch(null),
  database: text,
  schema: text,
  alias: text,
  identifier: text,
  relation_name: text,
  raw_code: text,
  raw_sql: text,
  compiled_code: text,
  compiled_sql: text,
  extra_ctes: z.array(z.object({ id: text, sql: text })).nullish(),
  language: text,
  depends_on: z.object({ nodes: ids, macros: ids }).nullish(),
  config: settings,
  unrendered_config: settings,
  meta: settings,
  source_meta: settings,
  primary_key: ids,
  constraints,
  columns: z
    .record(z.string(), z.object({ constraints, meta: z.unknown().optional(), config: z.unknown().optional() }))
    .nullish(),
  attached_node: text,
  column_name: text,
  test_metadata: z.object({ name: text, kwargs: settings }).nullish(),
});
export type Resource = z.infer<typeof Resource>;

const byId = <T>(item: z.ZodType<T>): z.ZodType<Record<string, T>> =>
  z
    .record(z.string(), item)
    .nullish()
    .transform((given) => given ?? {});

/** What is read of `manifest.json`. */
export const Manifest = z.object({
  metadata: Metadata,
  nodes: byId(Resource),
  sources: byId(Resource),
  unit_tests: byId(Resource),
  macros: byId(z.object({ macro_sql: text, depends_on: z.object({ macros: ids }).nullish() })),
  exposures: byId(z.object({ name: z.string(), label: text, depends_on: z.object({ nodes: ids }).nullish() })),
  groups: byId(z.object({ name: z.string(), owner: settings })),
});
export type Manifest = z.infer<typeof Manifest>;

const Result = z.object({
  unique_id: z.string(),
  status: z.string(),
  execution_time: z.number().nullish(),
  // dbt 0.20 may write a test's count here.
  message: z.union([z.string(), z.number()]).nullish(),
  failures: z.number().nullish(),
});
export type Result = z.infer<typeof Result>;

/** What is read of `run_results.json`. */
export const RunResults = z.object({
  metadata: Metadata,
  elapsed_time: z.number().nonnegative().max(1e9).nullish().catch(null),
  args: z
    .object({
      which: text,
      profile: text,
      profiles_dir: text,
      target: text,
      log_path: text,
      invocation_command: text,
      vars: settings.catch(null),
    })
    .nullish(),
  results: z.array(Result),
});
export type RunResults = z.infer<typeof RunResults>;

export interface Artefacts {
  /** The absolute path of the folder that holds them. */
  folder: string;
  manifest: Manifest;
  results: RunResults | undefined;
  /** The `vars` of the project that they lie in. */
  projectVariables?: Record<string, unknown>;
}

export const inputsOf = (node: Resource): string[] => [...new Set(node.depends_on?.nodes)];

export const rawCodeOf = (node: Resource): string => node.raw_code ?? node.raw_sql ?? '';

export const tableNameOf = (node: Resource): string => node.identifier ?? node.alias ?? node.name;

export const isEphemeral = (node: Resource): boolean => node.config?.materialized === 'ephemeral';

export const isView = (node: Resource): boolean => node.config?.materialized === 'view';

/** Some macros, and those that they call at any depth. */
export function calledMacros(direct: string[] | null | undefined, { macros }: Manifest): string[] {
  const called = new Set(direct);
  for (const id of called) for (const next of macros[id]?.depends_on?.macros ?? []) called.add(next);
  return [...called];
}

/** A node's `meta`, which dbt keeps in up to three places. */
export function metaOf(node: Resource): Record<string, unknown> {
  return { ...node.source_meta, ...settings.safeParse(node.config?.meta).data, ...node.meta };
}

export function timeOf(time: string | null | undefined): number | undefined {
  const epochMs = Date.parse(time ?? '');
  return Number.isNaN(epochMs) ? undefined : epochMs;
}
