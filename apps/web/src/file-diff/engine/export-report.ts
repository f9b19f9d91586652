import { stringify } from 'csv-stringify/browser/esm/sync';
import { STATUS_WORDS, CSV_OPTIONS, diffReportRecords } from '#report';
import type { DiffReport, Samples, TableDiff } from '#model';
import type { Comparison } from './compare-files.js';
import type { Progress } from './groups.js';
import type { Options } from './limits.js';
import { samplesOf } from './samples.js';

export type Format = 'json' | 'csv';

type Batch = Samples[keyof Samples];

const BATCH_ROWS = 5000;

/** The report that `driftline diff` writes in this format, with every differing row among its samples, and uncut. */
export function exportReport(comparison: Comparison, report: DiffReport, format: Format, progress: Progress): Blob {
  const { added, removed, changed } = report.totals;
  let done = 0;
  function* batches(change: keyof Samples): Generator<Batch> {
    if (!comparison.found) return;
    const { tables, differences } = comparison.found;
    const batch = [];
    for (const sample of samplesOf(tables, differences, change, { limit: Infinity, maxCellLength: Infinity })) {
      if (batch.length === BATCH_ROWS) yield batch.splice(0);
      if (++done % BATCH_ROWS === 0) progress(done / (added + removed + changed));
      batch.push(sample);
    }
    yield batch;
  }
  // As blobs, the parts need not stay in the worker's memory.
  const parts = Array.from((format === 'json' ? jsonParts : csvParts)(report, batches), (text) => new Blob([text]));
  return new Blob(parts, { type: format === 'json' ? 'application/json' : 'text/csv' });
}

export function reportOf(diff: TableDiff, options: Options, driftlineVersion: string, durationMs: number): DiffReport {
  const { status, left, right, rows } = diff;
  const { added = 0, removed = 0, changed = 0 } = rows ?? {};
  const tables = Object.fromEntries(Object.keys(STATUS_WORDS).map((one) => [one, Number(one === status)]));
  return {
    reportVersion: 1,
    status,
    dataset: false,
    left: { uri: left!.uri, provenance: null },
    right: { uri: right!.uri, provenance: null },
    options: { ...options, samples: undefined },
    tables: [diff],
    totals: { tables: tables as DiffReport['totals']['tables'], added, removed, changed },
    error: null,
    driftlineVersion,
    createdAt: new Date().toISOString(),
    durationMs,
    // A browser does not tell.
    peakMemoryBytes: 0,
  };
}

type Batches = (change: keyof Samples) => Iterable<Batch>;

// The whole text can be longer than a string may be, so the samples come last and are written a batch at a time.
function* jsonParts({ tables, ...report }: DiffReport, batches: Batches): Generator<string> {
  const opened = (object: object): string => JSON.stringify(object, null, 2).slice(0, -2);
  yield `${opened(report)},\n"tables": [${opened({ ...tables[0], samples: undefined })},\n"samples": {`;
  for (const change of ['added', 'removed', 'changed'] as const) {
    yield `\n"${change}": [`;
    let separator = '\n';
    for (const batch of batches(change)) {
      yield separator + batch.map((sample) => JSON.stringify(sample)).join(',\n');
      separator = ',\n';
    }
    yield change === 'changed' ? ']}}]}\n' : '],';
  }
}

function* csvParts(report: DiffReport, batches: Batches): Generator<string> {
  const recordsWith = (samples: Partial<Samples>): unknown[][] =>
    diffReportRecords({
      ...report,
      tables: report.tables.map((table) => ({
        ...table,
        samples: { added: [], removed: [], changed: [], ...samples },
      })),
    });
  const summary = recordsWith({});
  yield stringify(summary, CSV_OPTIONS);
  for (const change of ['changed', 'removed', 'added'] as const) {
    for (const batch of batches(change)) {
      yield stringify(recordsWith({ [change]: batch }).slice(summary.length), CSV_OPTIONS);
    }
  }
}
