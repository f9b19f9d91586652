import type { RunStatus, Severity } from '#model';
import type { Db } from '../database/database.js';
import type { Scope } from '../records.js';
import { select } from '../database/select.js';

export function openFindingsByRule(
  db: Db,
): Promise<(Scope & { name: string; rule: string; severity: Severity; findings: number })[]> {
  return select(
    db,
    `select pipeline, environment, node as name, rule, severity, cast(count(*) as integer) as findings
     from findings where resolution is null group by pipeline, environment, node, rule, severity`,
  );
}

export function pendingRunCounts(db: Db): Promise<(Scope & { runs: number })[]> {
  return select(
    db,
    `select pipeline, environment, cast(count(*) as integer) as runs
     from runs where status = 'pending' group by pipeline, environment`,
  );
}

/** Up to `take` runs of each pipeline that has concluded one, newest first. It reads no more of a long history. */
export function recentRunStates(db: Db, take: number): Promise<(Scope & { startedAt: string; status: RunStatus })[]> {
  const newest = `from runs where pipeline = s.pipeline and environment = s.environment
    order by "startedAt" desc, pk desc limit :take`;
  // SQLite has no lateral join, and PostgreSQL would answer the other form by reading every run.
  const runs =
    db.dataSource.options.type === 'postgres'
      ? `lateral (select pk, "startedAt", status ${newest}) r`
      : `runs r on r.pk in (select pk ${newest})`;
  return select(
    db,
    `select s.pipeline, s.environment, r."startedAt", r.status
     from (select distinct pipeline, environment from latest_nodes) s cross join ${runs}
     order by r."startedAt" desc, r.pk desc`,
    { take },
  );
}
