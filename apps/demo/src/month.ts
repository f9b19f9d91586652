import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { acceptRun, checkDescribedRun, type Context } from '#pipeline';
import { Engine, literal, name, sql, value } from '#engine';
import { resolveRun } from '#history';
import { runLabel, type Run, type RunDiff, type RunNode } from '#model';
import { DAYS, MONTH_PIPELINES, STORY, type MonthNode, type MonthPipeline } from './month-pipelines.js';
import { resetDemoFolder } from './project.js';

const DAY_MS = 86_400_000;
const ACCEPTED_AFTER_MS = 9.25 * 3_600_000;
/** The shop is older than its history, so one more day is a small part of its tables. */
const EARLIER_DAYS = 45;

/** Starts the month's demo afresh. Resolves to its config file. */
export function createMonthProject(folder: string): Promise<string> {
  const pipelines = MONTH_PIPELINES.map(({ name: pipeline, owner, nodesOn }) => {
    const nodes = nodesOn(0).map((node) => {
      const { key, dependsOn } = node;
      return [node.name, { table: tableOf(node), key, dependsOn, owner: node.owner }];
    });
    return [pipeline, { owner, nodes: Object.fromEntries(nodes) }];
  });
  return resetDemoFolder(folder, { pipelines: Object.fromEntries(pipelines) });
}

/** Runs and checks the pipelines at each midnight (UTC) of the month up to `now`, and yields each run's report. */
export async function* playMonth(context: Context, now: Date): AsyncGenerator<{ day: number; report: RunDiff }> {
  const baseFolder = context.config.folder;
  for (let day = 0; day < DAYS; day++) {
    const startMs = (Math.floor(now.getTime() / DAY_MS) - (DAYS - 1 - day)) * DAY_MS;
    for (const pipeline of MONTH_PIPELINES.filter(
      ({ firstDay, lastDay = DAYS }) => firstDay <= day && day <= lastDay,
    )) {
      const run = await Engine.with(context, (engine) =>
        runPipeline(engine, baseFolder, pipeline, day, new Date(startMs)),
      );
      const endMs = run.nodes.reduce((sum, { durationMs = 0 }) => sum + durationMs, startMs);
      const checkedAt = new Date(Math.min(endMs, now.getTime()));
      const report = await checkDescribedRun({ ...context, now: checkedAt }, { run, baseFolder });
      if (run.pipeline === 'shop' && day === STORY.schemaChange) {
        const stored = await context.history.read((db) => resolveRun(db, runLabel(report.run), report.environment));
        await acceptRun(context.history, stored, {
          now: new Date(startMs + ACCEPTED_AFTER_MS),
          actor: 'catalogue',
          comment: 'Weights are in kilograms from today.',
        });
      }
      yield { day, report };
    }
  }
}

/** Overwrites the tables as a real pipeline would. A node that fails, and those below it, leave theirs as they were. */
async function runPipeline(
  engine: Engine,
  folder: string,
  pipeline: MonthPipeline,
  day: number,
  start: Date,
): Promise<Run> {
  const startedAt = start.toISOString();
  const id = startedAt.slice(0, 10);
  await engine.run(sql`create table calendar as
    select n, ${value(id)}::date + (n - ${literal(day)})::int as day, if(isodow(day) > 5, 0.7, 1) * (1 + n * 0.003) as busy
    from range(${literal(-EARLIER_DAYS)}, ${literal(day)}) t(n)`);
  const nodes: RunNode[] = [];
  for (const node of pipeline.nodesOn(day)) {
    const { dependsOn, config, error, query } = node;
    const isBlocked = nodes.some((input) => input.status !== 'success' && dependsOn?.includes(input.name));
    const described = { name: node.name, config, sql: dependsOn && !config ? query.compile().text : undefined };
    if (isBlocked) nodes.push({ ...described, status: 'skipped' });
    else if (error) nodes.push({ ...described, status: 'failed', error, durationMs: 600_000 });
    else {
      await engine.run(sql`create table ${name(node.name)} as from (${query}) order by all`);
      await engine.run(sql`copy ${name(node.name)} to ${value(join(folder, tableOf(node)))} (format parquet)`);
      nodes.push({ ...described, status: 'success', durationMs: durationMsOf(node, day) });
    }
  }
  return { pipeline: pipeline.name, id, startedAt, nodes };
}

const tableOf = (node: MonthNode): string => `lake/${node.name}.parquet`;

/** The usual time, give or take a tenth. */
function durationMsOf(node: MonthNode, day: number): number {
  const chance = createHash('sha256').update(`${node.name}/${day}`).digest().readUInt8() / 255;
  return Math.round(node.seconds * (900 + 200 * chance));
}
