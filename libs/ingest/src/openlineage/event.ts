import { z } from 'zod';
import { Name, VersionName } from '#model';
import { columnLineageFacet, edgesOf, type Edge } from './column-lineage.js';
import { assertionsFacet, facet, lenient, testFacet, Text, type Test } from './facets.js';

/** What Driftline uses of a run event. Parts that a facet lacks, or gives in another shape, are undefined. */
export interface JobEvent {
  run: JobRun;
  parent?: JobRun;
  root?: JobRun;
  type: (typeof EVENT_TYPES)[number];
  /** In UTC with six decimals, so it sorts as text. */
  time: string;
  inputs: Dataset[];
  outputs: Dataset[];
  sql?: string;
  dialect?: string;
  owner?: string;
  commit?: string;
  error?: string;
  kind?: 'dag' | 'streaming';
  /** Those that name no dataset. */
  tests?: Test[];
  /** Where its sender may name tables, if that is not all of the server's roots. No sender can set it. */
  roots?: string[];
}

export interface JobRun {
  id: string;
  job: string;
  /** Fit to be part of a pipeline's name. */
  namespace?: string;
}

export interface Dataset {
  name: string;
  /** Its names in catalogs. */
  aliases: string[];
  version?: VersionName;
  rowsWritten?: number;
  tests?: Test[];
  owner?: string;
  edges?: Edge[];
}

/** In the order of events that share a time. */
export const EVENT_TYPES = ['START', 'RUNNING', 'OTHER', 'COMPLETE', 'ABORT', 'FAIL'] as const;

export function isEnding({ type }: Pick<JobEvent, 'type'>): boolean {
  return type === 'COMPLETE' || type === 'ABORT' || type === 'FAIL';
}

const Count = z
  .union([z.number(), z.string().regex(/^\d+$/).transform(Number)])
  .refine((count) => Number.isSafeInteger(count) && count >= 0);
const Identifier = z.object({ namespace: z.string(), name: z.string().min(1) });
const ownership = facet({ owners: z.array(z.object({ name: Name })) });
const outputStatistics = facet({ rowCount: Count });
const JobName = z.object({ namespace: lenient(Text), name: Name });
const Reference = z.object({ run: z.object({ runId: Name }), job: JobName });
const assertions = { dataQualityAssertions: assertionsFacet, greatExpectations_assertions: assertionsFacet };
const parent = lenient(Reference.extend({ root: lenient(Reference) }));

const SentDataset = Identifier.extend({
  facets: facet({
    symlinks: facet({ identifiers: z.array(Identifier) }),
    version: facet({ datasetVersion: z.union([Count, VersionName]) }),
    columnLineage: columnLineageFacet,
    ownership,
    outputStatistics,
    ...assertions,
  }),
  inputFacets: facet(assertions),
  outputFacets: facet({ outputStatistics, ...assertions }),
}).refine(
  (dataset) => Name.safeParse(datasetName(dataset)).success,
  'must have a namespace and name of at most 400 characters together, with no control characters',
);

/** A run, job or dataset event as OpenLineage 2-0-2 sends it. */
export const LineageEvent = z
  .object({
    eventType: z.enum(EVENT_TYPES).nullish(),
    eventTime: z.iso
      .datetime({ offset: true, local: true, error: 'must be a time such as 2026-12-01T02:00:00Z' })
      .refine((time) => /^\d{4}-/.test(utcTime(time)), 'must be in the years 0000 to 9999 in UTC'),
    run: z
      .object({
        runId: Name.refine((id) => id !== 'latest' && id !== 'previous', 'must be a UUID'),
        facets: facet({ parent, parentRun: parent, errorMessage: facet({ message: Text }), test: testFacet }),
      })
      .nullish(),
    job: JobName.extend({
      facets: facet({
        sql: facet({ query: Text, dialect: lenient(Text) }),
        ownership,
        jobType: facet({ jobType: lenient(Text), processingType: lenient(Text) }),
        sourceCodeLocation: facet({ type: z.literal('git'), version: Name }),
      }),
    }).nullish(),
    dataset: Identifier.nullish(),
    inputs: z.array(SentDataset).nullish(),
    outputs: z.array(SentDataset).nullish(),
  })
  .refine(({ run, job, dataset }) => job ?? (!run && dataset), { path: ['job'], error: 'must be given' })
  .meta({ id: 'LineageEvent' });
export type LineageEvent = z.infer<typeof LineageEvent>;

/** Undefined for a job or dataset event, which tells of no run. */
export function jobEventOf({ eventType, eventTime, run, job, inputs, outputs }: LineageEvent): JobEvent | undefined {
  if (!run || !job) return undefined;
  const { jobType, processingType } = job.facets?.jobType ?? {};
  const isEndless = /^(streaming|service)$/i.test(processingType ?? '');
  // Airflow gives a DAG the task that triggered it as its parent, and its tasks the triggering DAG as their root. It is
  // a pipeline of its own all the same, which may run long after the other has ended.
  const above = jobType === 'DAG' ? undefined : (run.facets?.parent ?? run.facets?.parentRun);
  const other = (reference?: z.infer<typeof Reference>): JobRun | undefined =>
    reference && reference.run.runId !== run.runId ? jobRunOf(reference) : undefined;
  return {
    run: jobRunOf({ run, job }),
    parent: other(above),
    root: jobType === 'TASK' ? undefined : other(above?.root),
    type: eventType ?? 'OTHER',
    time: utcTime(eventTime),
    inputs: (inputs ?? []).map(datasetOf),
    outputs: (outputs ?? []).map(datasetOf),
    kind: jobType === 'DAG' ? 'dag' : isEndless ? 'streaming' : undefined,
    tests: run.facets?.test?.tests,
    sql: job.facets?.sql?.query,
    dialect: job.facets?.sql?.dialect || undefined,
    owner: job.facets?.ownership?.owners[0]?.name,
    commit: job.facets?.sourceCodeLocation?.version,
    error: run.facets?.errorMessage?.message,
  };
}

function jobRunOf({ run, job }: z.infer<typeof Reference>): JobRun {
  // A slash would end the pipeline's name in a run's label.
  const namespace = job.namespace && withoutLogin(job.namespace).replaceAll(/[:/]*\/|\p{Cc}/gu, '_');
  return { id: run.runId, job: job.name, namespace: namespace || undefined };
}

function datasetOf({ facets, inputFacets, outputFacets, ...identifier }: z.infer<typeof SentDataset>): Dataset {
  // dbt sends the same facet in two of these places.
  const tested = [inputFacets, outputFacets, facets]
    .map((place) => place?.dataQualityAssertions ?? place?.greatExpectations_assertions)
    .find(Boolean);
  return {
    name: datasetName(identifier),
    aliases: (facets?.symlinks?.identifiers ?? [])
      .flatMap((link) => [datasetName(link), link.name])
      .filter((alias) => Name.safeParse(alias).success),
    version: facets?.version?.datasetVersion,
    rowsWritten: (outputFacets?.outputStatistics ?? facets?.outputStatistics)?.rowCount,
    owner: facets?.ownership?.owners[0]?.name,
    tests: tested?.assertions,
    edges: edgesOf(facets?.columnLineage, datasetName),
  };
}

function datasetName({ namespace, name }: z.infer<typeof Identifier>): string {
  if (!namespace.includes('://')) return `${namespace}:${name}`;
  return `${withoutLogin(namespace).replace(/\/{1,3}$/, '')}/${name.replace(/^\/+/, '')}`;
}

/** A namespace may be a whole connection string. Its login and settings are no part of a name. */
function withoutLogin(namespace: string): string {
  return namespace.includes('://') ? namespace.replace(/:\/\/[^/:@]*:[^/]*@/, '://').replace(/[?;].*/s, '') : namespace;
}

/** A time with no zone is taken as UTC. */
function utcTime(time: string): string {
  const zoned = /(Z|[+-]\d\d:\d\d)$/.test(time) ? time : `${time}Z`;
  const decimals = (/\.(\d+)/.exec(time)?.[1] ?? '').padEnd(6, '0').slice(0, 6);
  return `${new Date(zoned).toJSON()?.slice(0, -5)}.${decimals}Z`;
}
