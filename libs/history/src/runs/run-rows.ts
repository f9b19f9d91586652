import type { RunSummary } from '#model';
import type { RunRecord } from '../records.js';

/** All of a run but its report. */
export const RUN_COLUMNS = `runs.pk, runs.pipeline, runs.environment, runs.id, fingerprint, backfilled, "startedAt", "recordedAt",
  "gitCommit", "concludedAt", "acceptedAt", status, failing, "baselineId", summary, sources, findings, masks`;

/** As the drivers give it: JSON is text, and SQLite's booleans are numbers. */
export type RunRow = Omit<RunRecord, 'failing' | 'backfilled' | 'sources' | 'masks'> &
  Record<'failing' | 'backfilled', boolean | number> &
  Record<'sources' | 'masks', string>;

export function runOf(row: RunRow): RunRecord {
  const [summary, sources, masks] = [row.summary, row.sources, row.masks].map((text) => JSON.parse(text));
  return { ...row, failing: Boolean(row.failing), backfilled: Boolean(row.backfilled), summary, sources, masks };
}

type Summarized = Pick<RunRecord, keyof Omit<RunSummary, 'baseline' | 'accepted'> | 'baselineId' | 'acceptedAt'>;

export function summaryOf(run: Summarized): RunSummary {
  const { pipeline, id, environment, startedAt, status, summary, baselineId, sources, findings, acceptedAt } = run;
  const baseline = baselineId === null ? null : { pipeline, id: baselineId };
  return {
    pipeline,
    id,
    environment,
    startedAt,
    status,
    summary,
    baseline,
    sources,
    findings,
    accepted: acceptedAt !== null,
  };
}

/** Decoding fields is most of what a list costs, so it reads no others. */
export const SUMMARY_COLUMNS =
  'pk, pipeline, id, "startedAt", "acceptedAt", status, "baselineId", summary, sources, findings';

export type SummaryRow = Pick<RunRow, Exclude<keyof Summarized, 'environment'> | 'pk'>;

export function summaryOfRow(row: SummaryRow, environment: string): RunSummary {
  const { pipeline, id, startedAt, acceptedAt, status, baselineId, findings } = row;
  const [summary, sources] = [JSON.parse(row.summary), JSON.parse(row.sources)];
  return summaryOf({
    pipeline,
    environment,
    id,
    startedAt,
    acceptedAt,
    status,
    baselineId,
    findings,
    summary,
    sources,
  });
}
