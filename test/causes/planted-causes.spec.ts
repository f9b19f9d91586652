import { cpSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { DuckDBInstance, type DuckDBConnection } from '@duckdb/node-api';
import { checkRun } from '#pipeline';
import type { RunDiff } from '#model';
import { tempFolder } from '../support/folders.js';
import { batchFaults, editFaults, loads, pick, randomSteps, refactors, seeded } from '../support/random-pipelines.js';
import type { Planted, Step } from '../support/random-pipelines.js';

const SEEDS = Array.from({ length: Number(process.env.PLANTED_PIPELINES ?? 3) }, (_, index) => index + 1);
const HEALTHY_RUNS = 3;
const TRIALS = 3;

let db: DuckDBConnection;
beforeAll(async () => {
  db = await (await DuckDBInstance.create()).connect();
});
afterAll(() => db.closeSync());

const count = async (query: string) => Number((await db.runAndReadAll(query)).getRows()[0]![0]);

/** Builds every table in a schema, and gives each step's SQL. */
async function build(schema: string, steps: Step[], day: number, planted: Planted[]) {
  await db.run(`create schema if not exists ${schema}; use ${schema}`);
  const spoil = (node: string) => planted.find((one) => one.node === node)?.batch ?? 'from batch';
  const sqlOf = ({ name, lines }: Step) =>
    planted.reduce((sql, { node, edit }) => (node === name && edit ? sql.replace(...edit) : sql), lines.join('\n'));
  const queries = { ...loads(day, spoil), ...Object.fromEntries(steps.map((step) => [step.name, sqlOf(step)])) };
  for (const [name, query] of Object.entries(queries)) await db.run(`create or replace table ${name} as ${query}`);
  return queries;
}

async function check(folder: string, store: string, steps: Step[], day: number, planted: Planted[] = []) {
  const nodes = [];
  for (const [name, query] of Object.entries(await build('real', steps, day, planted))) {
    const table = join(folder, `${name}.parquet`);
    await db.run(`copy real.${name} to '${table}'`);
    const step = steps.find((one) => one.name === name);
    nodes.push({ name, table, dependsOn: step?.dependsOn, sql: step && query });
  }
  const startedAt = new Date(Date.UTC(2026, 0, 31 + day, 2)).toISOString();
  return checkRun({ pipeline: 'p', startedAt, nodes }, { store: join(folder, store), databaseUrl: '' });
}

/** The rows of a table, or the values of a column, that `left` has and `right` has not. */
const lacking = (left: string, right: string, node: string, columns = '*') =>
  count(
    `select count(*) from (select ${columns} from ${left}.${node} except all select ${columns} from ${right}.${node})`,
  );

const differs = async (other: string, node: string, columns?: string) =>
  (await lacking('real', other, node, columns)) + (await lacking(other, 'real', node, columns)) > 0;

const numberIn = (text: string | undefined) => Number(text?.replaceAll(',', ''));
const namesIn = (list: string) => list.split(/, | and /).filter((name) => !/^\d+ more$/.test(name));

/** Checks a summary's every sentence against the schemas `without_NODE`, each built without that node's fault. */
async function checkSentences(report: RunDiff, steps: Step[], faults: Planted[], cleared: string[]) {
  const told: string[] = [];
  const proved: string[] = [];
  const others: string[] = [];
  let source = '';
  for (const sentence of report.summary.split(/(?<=\.) (?=[A-Z])/)) {
    const cause = /^(?:The cause is|Other findings begin at) (\w+): (.*)\.$/.exec(sentence);
    const [, reach] = /^It reached (.*)\.$/.exec(sentence) ?? [];
    const [, refactored] = /^A replay shows that the edits? of (.*) changed nothing\.$/.exec(sentence) ?? [];
    const [, place, fact] = /^In (\w+), (.*)\.$/.exec(sentence) ?? [];
    if (cause) {
      told.push((source = cause[1]!));
      await checkCause(
        cause[2]!,
        faults.find(({ node }) => node === source)!,
        steps,
      );
    } else if (reach) {
      await checkReach(reach, source);
    } else if (refactored) proved.push(...namesIn(refactored));
    else if (place) await checkFact(report, source, place, fact!);
    else others.push(sentence);
  }
  const quiet = /^No findings\.$|changed, within the rules\.$/;
  expect(others.filter((sentence) => faults.length > 0 || !quiet.test(sentence))).toEqual([]);
  expect(told.toSorted()).toEqual(faults.map(({ node }) => node).toSorted());
  expect(proved.toSorted()).toEqual(cleared.toSorted());
}

async function checkReach(reach: string, source: string) {
  for (const group of reach.split('; ')) {
    const [tables, columns] = group.split(' in ').toReversed();
    for (const node of namesIn(tables!))
      for (const column of columns ? namesIn(columns) : ['*'])
        expect([node, column, await differs(`without_${source}`, node, column)]).toEqual([node, column, true]);
  }
}

/** An explanation of the source's table, a join that the fault broke, or a graver finding below. */
async function checkFact({ findings, nodes }: RunDiff, source: string, place: string, fact: string) {
  const without = `without_${source}`;
  expect([place, await differs(without, place)]).toEqual([place, true]);
  const { table, proof } = nodes.find(({ name }) => name === place)!;
  const own = [...findings.filter(({ node }) => node === place), ...table!.explanations];
  if (own.some(({ message }) => message === fact)) return;
  const { input, kind, rows } = proof!.joins![0]!;
  const [more, fewer] = kind === 'fannedOut' ? ['real', without] : [without, 'real'];
  expect([input, rows]).toEqual(['shops', await lacking(more, fewer, place, 'id')]);
  expect(fact).toContain(rows.toLocaleString('en-US'));
}

async function checkCause(clause: string, fault: Planted | undefined, steps: Step[]) {
  expect(fault).toBeDefined();
  const { node, edit, column } = fault!;
  expect(clause).toMatch(new RegExp(`\\b${column ?? 'rows?'}\\b`));
  if (!edit) return;
  const line = 1 + steps.find(({ name }) => name === node)!.lines.findIndex((text) => text.includes(edit[0]));
  const [, said, verb, named, some, of, all] =
    /^line (\d+) .*, which (drops|changes) (?:(\w+) in )?(?:([\d,]+) of ([\d,]+)|all ([\d,]+)) rows/.exec(clause) ?? [];
  const without = `without_${node}`;
  expect({ line: Number(said), verb, named, rows: numberIn(some ?? all), of: numberIn(of ?? all) }).toEqual({
    line,
    verb: column ? 'changes' : (await lacking('real', without, node)) > 0 ? verb : 'drops',
    named: column ?? named,
    rows: await lacking(without, 'real', node),
    of: await count(`select count(*) from ${without}.${node}`),
  });
}

test.each(SEEDS)(
  'every sentence of the summary is true of what was planted in pipeline %i',
  async (seed) => {
    const random = seeded(seed);
    const steps = randomSteps(random);
    const folder = tempFolder();
    mkdirSync(join(folder, 'healthy'));
    for (let day = 0; day < HEALTHY_RUNS; day++) await check(folder, 'healthy', steps, day);

    for (let trial = 0; trial < TRIALS; trial++) {
      const [first, second, ...others] = steps
        .map((step) => ({ step, at: random(1000) }))
        .toSorted((a, b) => a.at - b.at);
      const candidates = [
        trial % 2 === 0 ? pick(random, batchFaults(steps)) : pick(random, editFaults(second!.step)),
        ...(trial > 0 ? [pick(random, editFaults(first!.step))] : []),
      ];
      const harmless = others.slice(0, 1 + random(2)).map(({ step }) => pick(random, refactors(step)));
      const planted = [...candidates, ...harmless];
      for (const { node } of candidates)
        await build(
          `without_${node}`,
          steps,
          HEALTHY_RUNS,
          planted.filter((one) => one.node !== node),
        );
      cpSync(join(folder, 'healthy'), join(folder, `trial${trial}`), { recursive: true });
      const report = await check(folder, `trial${trial}`, steps, HEALTHY_RUNS, planted);

      // An edit may do nothing after another, such as a filter that was applied above.
      const faults = [];
      for (const one of candidates) if (await differs(`without_${one.node}`, one.node)) faults.push(one);
      const cleared = planted.filter((one) => !faults.includes(one)).map(({ node }) => node);
      try {
        expect([...new Set(report.findings.map(({ source }) => source))].toSorted()).toEqual(
          faults.map(({ node }) => node).toSorted(),
        );
        expect(report.sources.slice(0, faults.length).toSorted()).toEqual(faults.map(({ node }) => node).toSorted());
        await checkSentences(report, steps, faults, cleared);
      } catch (cause: any) {
        throw new Error(`${JSON.stringify(planted)}\n${report.summary}\n${cause.message}`, { cause });
      }
    }
  },
  300_000,
);
