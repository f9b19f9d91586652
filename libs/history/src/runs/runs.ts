import { LessThanOrEqual, MoreThan, Not } from 'typeorm';
import { z } from 'zod';
import { DriftlineError, runLabel, type Page, type RunDiff, type RunStatus, type RunSummary } from '#model';
import { coverageOf } from '../pipelines/coverage.js';
import { insertRows, updateRows, type Db } from '../database/database.js';
import { Pipelines, Runs } from '../entities.js';
import { cursorAt, pageOf, readCursor, type PageRequest } from '../database/paging.js';
import type { RunRecord, Scope, Unsaved } from '../records.js';
import { RUN_COLUMNS, runOf, SUMMARY_COLUMNS, summaryOfRow, type RunRow, type SummaryRow } from './run-rows.js';
import { allOf, select } from '../database/select.js';

const NEWEST_FIRST = { startedAt: 'DESC', pk: 'DESC' } as const;

export const scopeOf = ({ pipeline, environment }: Scope): Scope => ({ pipeline, environment });

/** Until the transaction ends, no other changes this pipeline's runs, findings or events. */
export async function lockPipeline(db: Db, name: string): Promise<void> {
  await db
    .createQueryBuilder()
    .insert()
    .into(Pipelines)
    .values({ name, events: 0 })
    .orUpdate(['name'], ['name'])
    .execute();
}

export async function insertRun(db: Db, run: Unsaved<RunRecord>): Promise<RunRecord> {
  await insertRows(db, Runs, [run]);
  return requireRun(db, run, run.id);
}

export async function updateRun(db: Db, { pk }: RunRecord, changes: Partial<RunRecord>): Promise<void> {
  await updateRows(db, Runs, { pk }, changes);
}

/** By its id, or as `latest` or `previous`. */
export async function findRun(db: Db, scope: Scope, id: string): Promise<RunRecord | null> {
  const [row] = await select<RunRow>(db, runQuery(id, 'id'), { ...scopeOf(scope), id });
  return row ? runOf(row) : null;
}

/** Two runs in one query, so that `previous` and `latest` are of the same moment. */
export async function requireRuns(db: Db, scope: Scope, from: string, to: string): Promise<[RunRecord, RunRecord]> {
  const rows = await select<RunRow & { side: number }>(
    db,
    `select 0 as side, a.* from (${runQuery(from, 'from')}) a union all select 1, b.* from (${runQuery(to, 'to')}) b`,
    { ...scopeOf(scope), from, to },
  );
  const runAt = (wanted: number, id: string): RunRecord => {
    const row = rows.find(({ side }) => side === wanted);
    if (row === undefined) throw unknownRun(`${scope.pipeline}/${id}`, scope.environment);
    return runOf(row);
  };
  return [runAt(0, from), runAt(1, to)];
}

function runQuery(id: string, parameter: string, columns: string = RUN_COLUMNS): string {
  const skip = ['latest', 'previous'].indexOf(id);
  const which = skip < 0 ? `and id = :${parameter}` : `order by "startedAt" desc, pk desc limit 1 offset ${skip}`;
  return `select ${columns} from runs where pipeline = :pipeline and environment = :environment ${which}`;
}

export async function requireRun(db: Db, scope: Scope, id: string): Promise<RunRecord> {
  const run = await findRun(db, scope, id);
  if (run === null) throw unknownRun(`${scope.pipeline}/${id}`, scope.environment);
  return run;
}

/** The run that `PIPELINE/ID` names. Either part may itself hold a `/`. */
export async function resolveRun(db: Db, label: string, environment: string): Promise<RunRecord> {
  if (!label.includes('/')) {
    throw new DriftlineError('invalid_option', `"${label}" names no run. Write PIPELINE/ID, or PIPELINE/latest.`);
  }
  for (const { index } of label.matchAll(/\//g)) {
    const run = await findRun(db, { pipeline: label.slice(0, index), environment }, label.slice(index + 1));
    if (run) return run;
  }
  throw unknownRun(label, environment);
}

function unknownRun(label: string, environment: string): DriftlineError {
  const message = `There is no run ${label} in the environment "${environment}". "driftline runs" lists the history.`;
  return new DriftlineError('run_not_found', message);
}

export async function reportOf(db: Db, run: RunRecord): Promise<RunDiff | null> {
  return JSON.parse((await reportTextOf(db, run, run.id)) ?? 'null');
}

/** Throws `run_pending` until the run has its verdict. */
export async function requireReport(db: Db, run: RunRecord): Promise<RunDiff> {
  const report = await reportOf(db, run);
  if (report === null) throw stillPending(run);
  return report;
}

export function stillPending(run: RunRecord): DriftlineError {
  const message = `${runLabel(run)} is still being checked. Try again once it has its verdict.`;
  return new DriftlineError('run_pending', message);
}

/** The report as the JSON in which it is stored. Null for a run that is pending or unknown. */
export async function reportTextOf(db: Db, scope: Scope, id: string): Promise<string | null> {
  const [row] = await select<{ report: string | null }>(db, runQuery(id, 'id', 'report'), { ...scopeOf(scope), id });
  return row?.report ?? null;
}

/** The latest run with a verdict that started no later than `run`. With `failing: false`, its baseline. */
export async function runBefore(
  db: Db,
  run: Scope & { startedAt: string },
  filter: { failing?: false } = {},
): Promise<RunRecord | null> {
  const where = {
    ...scopeOf(run),
    ...filter,
    status: Not<RunStatus>('pending'),
    startedAt: LessThanOrEqual(run.startedAt),
  };
  return db.findOne(Runs, { where, order: NEWEST_FIRST });
}

/** The run that lists show after `run`. */
export async function runStartedBefore(db: Db, run: RunRecord): Promise<RunRecord | null> {
  const { items } = await listRuns(db, scopeOf(run), { limit: 1, cursor: cursorAt(positionOf(run)) });
  return items[0] ? findRun(db, run, items[0].id) : null;
}

/** Every run of a pipeline, without its report, oldest first. */
export function runsOf(db: Db, scope: Scope): Promise<RunRecord[]> {
  return db.find(Runs, { where: scopeOf(scope), order: { startedAt: 'ASC', pk: 'ASC' } });
}

/** Whether a run that started later already has its verdict. */
export function isLate(db: Db, run: RunRecord): Promise<boolean> {
  return db.existsBy(Runs, { ...scopeOf(run), status: Not<RunStatus>('pending'), startedAt: MoreThan(run.startedAt) });
}

export interface RunFilter {
  /** Patterns of the pipelines to keep to. */
  covered?: readonly string[];
  pipeline?: string;
  environment: string;
  status?: RunStatus;
  since?: string;
  until?: string;
}

const RunPosition = z.tuple([z.iso.datetime(), z.int32()]);

/** Newest first. */
export async function listRuns(
  db: Db,
  { covered, ...filter }: RunFilter,
  { limit, cursor }: PageRequest,
): Promise<Page<RunSummary>> {
  const coverage = coverageOf(db, covered);
  const values = { ...filter, ...coverage.values, ...runPositionAt(cursor), take: limit + 1 };
  const conditions = allOf(values, {
    pipeline: 'pipeline = :pipeline',
    environment: 'environment = :environment',
    status: 'status = :status',
    since: '"startedAt" >= :since',
    until: '"startedAt" < :until',
    pk: '("startedAt", pk) < (:startedAt, :pk)',
  });
  const rows = await select<SummaryRow>(
    db,
    `select ${SUMMARY_COLUMNS} from runs where ${conditions} and ${coverage.covers('pipeline')}
     order by "startedAt" desc, pk desc limit :take`,
    values,
  );
  const { items, next } = pageOf(rows, limit, positionOf);
  return { items: items.map((row) => summaryOfRow(row, filter.environment)), next };
}

/** The run at which the page before ended. */
export function runPositionAt(cursor: string | undefined): { startedAt?: string; pk?: number } {
  const [startedAt, pk] = cursor === undefined ? [] : readCursor(cursor, RunPosition);
  return { startedAt, pk };
}

const positionOf = ({ startedAt, pk }: Pick<RunRecord, 'startedAt' | 'pk'>): z.infer<typeof RunPosition> => [
  startedAt,
  pk,
];
