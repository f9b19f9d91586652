import { mkdir, readFile, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { z } from 'zod';
import { readText } from '#config';
import {
  DiffReport,
  DriftlineError,
  messageOf,
  parseInput,
  Problem,
  RunDiff,
  RunSummary,
  type TableDiff,
} from '#model';
import { isFolder, putObject } from '#storage';

const REPORT = 'report.json';
const MAX_REPORT_BYTES = 500 * 2 ** 20;
const ROW_FILE = /_(left|right)_only\.parquet$/;

/** Makes the folder, and removes an earlier report with the files that it names, which would pass for this one's. */
export async function prepareFolder(folder: string): Promise<void> {
  try {
    await mkdir(folder, { recursive: true });
  } catch (cause) {
    throw new DriftlineError(
      'output_failed',
      `Cannot write to ${folder} (${messageOf(cause)}). Choose another folder for -o.`,
      { cause },
    );
  }
  const earlier = await readFile(join(folder, REPORT), 'utf8')
    .then(JSON.parse)
    .catch(() => undefined);
  const files = DiffReport.safeParse(earlier).data?.tables.flatMap(({ output }) => Object.values(output ?? {})) ?? [];
  for (const file of [...files.filter((name) => ROW_FILE.test(name)), REPORT])
    await rm(join(folder, basename(file)), { force: true });
}

/** A table's name may hold what a file's cannot. That is percent-encoded, so two tables never share a file. */
export function rowFilesOf(table: string): NonNullable<TableDiff['output']> {
  const encode = (mark: string): string => `%${mark.charCodeAt(0).toString(16).padStart(2, '0').toUpperCase()}`;
  const stem = table.replaceAll(/[\p{Cc}/\\:*?"<>|%]/gu, encode);
  return { leftOnly: `${stem}_left_only.parquet`, rightOnly: `${stem}_right_only.parquet` };
}

export function saveReport(folder: string, report: DiffReport): Promise<void> {
  return putObject(join(folder, REPORT), Buffer.from(`${JSON.stringify(report, null, 2)}\n`));
}

const SavedCheck = RunDiff.extend({
  otherRuns: z.array(RunSummary.pick({ pipeline: true, id: true, status: true, summary: true })).optional(),
});
export type SavedCheck = z.infer<typeof SavedCheck>;

/** What a command prints under --json when it gets to no report. */
const SavedFailure = z.strictObject({ reportVersion: z.literal(1), status: z.literal('error'), error: Problem });

/** A saved report of `diff`, `check` or `compare`, given as its file or its folder. */
export async function loadReport(path: string): Promise<DiffReport | SavedCheck> {
  const file = (await isFolder(path)) ? join(path, REPORT) : path;
  const invalid = (reason: string, cause?: unknown): DriftlineError =>
    new DriftlineError(
      'invalid_report',
      `${file} is not a report of "driftline diff" or "driftline check": ${reason}`,
      { cause },
    );
  const text = await readText(file, 'invalid_report', MAX_REPORT_BYTES);
  let report: unknown;
  try {
    report = JSON.parse(text);
  } catch (cause) {
    throw invalid(`it is not JSON (${messageOf(cause)}). Save one with -o or --json.`, cause);
  }
  const failure = SavedFailure.safeParse(report).data?.error;
  if (failure) throw new DriftlineError(failure.code, failure.message);
  const isCheck = typeof report === 'object' && report !== null && 'run' in report;
  // The parsed copy would lack a column named `__proto__`, and the fields of later releases.
  parseInput<unknown>(isCheck ? SavedCheck : DiffReport, report, ({ message }) => invalid(message));
  return report as DiffReport | SavedCheck;
}
