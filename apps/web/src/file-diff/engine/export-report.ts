import { stringify } from 'csv-stringify/browser/esm/sync';
import { CSV_OPTIONS, layoutOf, SHEET_OPTIONS, sheetOf } from '#report';
import { totalsOfTables, type DifferingRow, type DiffReport, type Samples, type TableDiff } from '#model';
import type { Comparison } from './compare-files.js';
import type { Progress } from './groups.js';
import type { Options } from './limits.js';
import { differingRowsOf, samplesOf } from './samples.js';

export type Format = 'json' | 'csv';

const BATCH_ROWS = 5000;

/** What `driftline diff` writes in this format, with every differing row, uncut. In JSON they are the samples. */
export function exportReport(comparison: Comparison, report: DiffReport, format: Format, progress: Progress): Blob {
  const { added, removed, changed } = report.totals;
  let done = 0;
  function* batches<Row>(
    change: keyof Samples,
    rowsOf: (...given: Parameters<typeof differingRowsOf>) => Iterable<Row>,
  ): Generator<Row[]> {
    if (!comparison.found) return;
    const { tables, differences } = comparison.found;
    const batch = [];
    for (const sample of rowsOf(tables, differences, change)) {
      if (batch.length === BATCH_ROWS) yield batch.splice(0);
      if (++done % BATCH_ROWS === 0) progress(done / (added + removed + changed));
      batch.push(sample);
    }
    yield batch;
  }
  const texts =
    format === 'json'
      ? jsonParts(report, (change) => batches(change, samplesOf))
      : csvParts(comparison.diff, (change) => batches(change, differingRowsOf));
  // As blobs, the parts need not stay in the worker's memory.
  const parts = Array.from(texts, (text) => new Blob([text]));
  return new Blob(parts, { type: format === 'json' ? 'application/json' : 'text/csv' });
}

export function reportOf(diff: TableDiff, options: Options, driftlineVersion: string, durationMs: number): DiffReport {
  const { status, left, right } = diff;
  return {
    reportVersion: 1,
    status,
    dataset: false,
    left: { uri: left!.uri, provenance: null },
    right: { uri: right!.uri, provenance: null },
    options: { ...options, samples: undefined },
    tables: [diff],
    totals: totalsOfTables([diff]),
    error: null,
    driftlineVersion,
    createdAt: new Date().toISOString(),
    durationMs,
    // A browser does not tell.
    peakMemoryBytes: 0,
  };
}

type Batches<Row> = (change: keyof Samples) => Iterable<Row[]>;

// The whole text can be longer than a string may be, so the samples come last and are written a batch at a time.
function* jsonParts({ tables, ...report }: DiffReport, batches: Batches<unknown>): Generator<string> {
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

function* csvParts(diff: TableDiff, batches: Batches<DifferingRow>): Generator<string> {
  const sheet = sheetOf([layoutOf(diff)]);
  yield stringify([sheet.header], SHEET_OPTIONS);
  for (const change of ['changed', 'removed', 'added'] as const) {
    for (const batch of batches(change))
      yield stringify(
        batch.map((row) => sheet.record(row)),
        CSV_OPTIONS,
      );
  }
}
