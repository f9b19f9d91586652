interface Details {
  parent?: string;
  /** A text is the name of a `file` dataset. */
  inputs?: (string | object)[];
  outputs?: (string | object)[];
  sql?: string;
  error?: string;
  root?: string;
  namespace?: string;
  jobType?: { jobType?: string; processingType?: string };
  tests?: object[];
}

const referenceTo = (id: string, namespace: string) => ({
  run: { runId: id },
  job: { namespace, name: id.split('#')[0] },
});
const datasets = (list: Details['inputs']) =>
  list?.map((name) => (typeof name === 'string' ? { namespace: 'file', name } : name));

/** An OpenLineage event of the run `id`, which is written `job#attempt`. */
export function lineageEvent(eventType: string, second: number, id: string, details: Details = {}) {
  const { parent, inputs, outputs, sql, error, root, namespace = 'test', jobType, tests } = details;
  const above = parent && { ...referenceTo(parent, namespace), root: root && referenceTo(root, namespace) };
  return {
    eventType,
    eventTime: new Date(Date.UTC(2026, 11, 1, 0, 0, second)).toISOString(),
    run: { runId: id, facets: { parent: above, errorMessage: { message: error }, test: { tests } } },
    job: { ...referenceTo(id, namespace).job, facets: { sql: { query: sql }, jobType } },
    inputs: datasets(inputs),
    outputs: datasets(outputs),
  };
}

export const DAG = { jobType: { jobType: 'DAG', processingType: 'BATCH' } };
export const TASK = { jobType: { jobType: 'TASK', processingType: 'BATCH' } };
export const STREAM = { jobType: { jobType: 'JOB', processingType: 'STREAMING' } };

/** The four events of a DAG's run `id`, whose one task writes `outputs`, from `second` on. */
export function dagRun(id: string, second: number, outputs: Details['outputs'], details: Details = {}) {
  const { parent, namespace } = details;
  const task = { ...details, ...TASK, parent: id, outputs };
  return [
    lineageEvent('START', second, id, { ...DAG, parent, namespace }),
    lineageEvent('START', second + 1, `load#${id}`, task),
    lineageEvent('COMPLETE', second + 2, `load#${id}`, task),
    lineageEvent('COMPLETE', second + 3, id, { ...DAG, parent, namespace }),
  ];
}
