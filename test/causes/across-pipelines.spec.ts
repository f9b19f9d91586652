import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { listFindings, listIncidents, requireIncident, resolveRun } from '#history';
import { configuredRun, readRuns } from '#ingest';
import type { RunDiff } from '#model';
import { acceptRun, checkDescribedRun } from '#pipeline';
import { unknownInputWarnings } from '#report';
import { pruneHistory } from '#retention';
import { AlerterModule } from '../../apps/alerter/src/index.js';
import { startRoles } from '../../apps/core/src/index.js';
import { alertingProject } from '../support/alerts.js';
import { startApi } from '../support/api.js';
import { describeDatabases } from '../support/databases.js';
import { dagRun } from '../support/lineage-events.js';
import { writeParquet } from '../support/parquet.js';
import { FIXED_ROW_COUNT, newProject } from '../support/project.js';
import { newReceiver } from '../support/receiver.js';

const RULES = { ...FIXED_ROW_COUNT, nullRate: { warn: '5%', fail: '20%' } };
const IMPACT = 'impacted by sales/bronze_fx, already open with sales-team.';

/** 200 rates, in which a column that is named is NULL in every other row. */
const rates = (...spoilt: string[]) => {
  const column = (name: string) =>
    `case when ${spoilt.includes(name)} and i % 2 = 0 then null else 1 + i % 7 end as ${name}`;
  return `select i as id, ${column('rate')}, ${column('fee')} from range(200) t(i)`;
};

const traced = ({ findings }: RunDiff) =>
  findings.map(({ node, rule, column, source }) => `${node} ${column ?? rule} < ${source}`);

describeDatabases('causes across pipelines', (newDatabaseUrl) => {
  /** `sales` writes bronze_fx. `finance` has the same table as `fx`, and makes `report` of it. */
  async function company(settings: object = {}) {
    const hooks = { sales: await newReceiver(), finance: await newReceiver() };
    const routes = Object.entries(hooks).map(([team, { url }]) => ({
      channel: 'webhook',
      url,
      owner: `${team}-team`,
    }));
    const project = await alertingProject(await newDatabaseUrl(), routes, { rules: RULES, ...settings });
    const check = async (pipeline: string, nodes: Record<string, object>, fields: object = {}) => {
      const owned = Object.entries(nodes).map(([name, node]) => [
        name,
        { owner: `${pipeline}-team`, key: 'id', ...node },
      ]);
      const report = await project.run(Object.fromEntries(owned), { pipeline, ...fields });
      await project.deliver({}, { pipeline, environment: report.environment });
      return report;
    };
    const read = project.history.read.bind(project.history);
    return {
      ...project,
      hooks,
      check,
      write: (name: string, query: string) => writeParquet(join(project.folder, `${name}.parquet`), query),
      sales: (query: string, fields = {}) => check('sales', { bronze_fx: { query, rowsWritten: 200 } }, fields),
      finance: (query: string, fields = {}) =>
        check('finance', { fx: { table: 'bronze_fx.parquet' }, report: { query, dependsOn: ['fx'] } }, fields),
      accept: async ({ run }: RunDiff) => {
        const found = await read((db) => resolveRun(db, `${run.pipeline}/${run.id}`, 'default'));
        const acceptance = await acceptRun(project.history, found);
        await project.deliver({}, found);
        return acceptance;
      },
      incident: (id: string | null | undefined) => read((db) => requireIncident(db, id ?? '')),
      incidents: async (filter = {}) => (await read((db) => listIncidents(db, filter, { limit: 9 }))).items,
      findings: async (filter = {}) => (await read((db) => listFindings(db, filter, { limit: 9 }))).items,
    };
  }

  async function soundCompany() {
    const made = await company();
    await made.sales(rates());
    await made.finance(rates());
    return made;
  }

  test('a fault is one incident, of which each owner hears once, and each pipeline ends its own part', async () => {
    const { sales, finance, hooks, incident, incidents, findings, rows } = await soundCompany();
    const id = (await sales(rates('rate'))).findings[0]?.incidentId;
    const report = await finance(rates('rate'));
    expect(traced(report)).toEqual(['fx rate < sales/bronze_fx', 'report rate < sales/bronze_fx']);
    expect(report.findings.map(({ incidentId }) => incidentId)).toEqual([id, id]);
    expect(report).toMatchObject({ status: 'fail', sources: ['sales/bronze_fx'], impacted: ['fx', 'report'] });
    expect(report.summary).toMatch(
      /^fx is impacted by sales\/bronze_fx, already open with sales-team\. In fx, .* It reached rate in report\.$/,
    );
    await finance(rates('rate'));
    expect(hooks.sales.heard()).toEqual(['opened fail bronze_fx']);
    expect(hooks.finance.requests.map(({ body }) => body)).toMatchObject([
      {
        incidentId: id,
        pipeline: 'finance',
        owner: 'finance-team',
        source: 'sales/bronze_fx',
        summary: report.summary,
      },
    ]);
    expect(await incidents()).toMatchObject([{ id, pipeline: 'sales', owner: 'sales-team' }]);
    expect(await incidents({ pipeline: 'finance' })).toMatchObject([{ id, source: 'sales/bronze_fx' }]);
    expect((await incident(id)).findings.map(({ pipeline }) => pipeline)).toEqual(['sales', 'finance', 'finance']);
    expect(await findings({ incidentId: id })).toHaveLength(3);
    const events = (await rows('outbox')).map(({ body }: any) => JSON.parse(body));
    const opened = events.filter(({ type }: any) => type === 'driftline.finding.opened');
    expect(opened.map(({ data }: any) => data.incidentId)).toEqual([id, id, id]);

    await sales(rates());
    expect(await incidents({ status: 'open' })).toMatchObject([{ id, pipeline: 'finance' }]);
    expect(hooks.finance.requests).toHaveLength(1);
    expect((await finance(rates())).findings).toEqual([]);
    expect(await incidents({ status: 'open' })).toEqual([]);
    expect(hooks.sales.heard()).toEqual(['opened fail bronze_fx', 'resolved fail bronze_fx']);
    expect(hooks.finance.heard()).toEqual(['opened fail sales/bronze_fx', 'resolved fail sales/bronze_fx']);
  });

  test("a fault of the reader's own stays its own incident, and another environment has none", async () => {
    const { sales, finance, hooks } = await soundCompany();
    await finance(rates(), { environment: 'dev' });
    await sales(rates('rate'));
    const report = await finance(rates('rate', 'fee'));
    expect(traced(report).toSorted()).toEqual([
      'fx rate < sales/bronze_fx',
      'report fee < report',
      'report rate < sales/bronze_fx',
    ]);
    expect(report.summary).toContain(IMPACT);
    expect(hooks.finance.heard().toSorted()).toEqual(['opened fail report', 'opened fail sales/bronze_fx']);
    expect(traced(await finance(rates('rate'), { environment: 'dev' }))).toEqual(['fx rate < fx', 'report rate < fx']);
  });

  test('a reader that is checked first is not blamed by the writer, and joins it at its next run', async () => {
    const { sales, finance, write, hooks, incidents } = await soundCompany();
    await write('bronze_fx', rates('rate'));
    expect((await finance(rates('rate'))).summary).toContain('Its table is written by sales/bronze_fx');
    expect(traced(await sales(rates('rate')))).toEqual(['bronze_fx rate < bronze_fx']);
    expect((await finance(rates('rate'))).summary).toContain(IMPACT);
    expect(await incidents()).toMatchObject([
      { pipeline: 'sales', resolution: null },
      { pipeline: 'finance', resolution: 'moved' },
    ]);
    expect(hooks.finance.heard().toSorted()).toEqual([
      'opened fail fx',
      'opened fail sales/bronze_fx',
      'resolved fail fx',
    ]);
  });

  test.each([
    ['sees each state first', ['sales', 'finance'], ['fx', 'sales/fx']],
    ['is checked late for once', ['finance', 'sales'], ['fx', 'fx']],
  ])('of two that only watch a table, none blames the other in a circle: one %s', async (_, order, sources) => {
    const { check, write } = await company();
    const watch = async (pipeline: string) => (await check(pipeline, { fx: {} })).findings[0]?.source;
    await write('fx', rates());
    for (const pipeline of ['sales', 'finance']) await watch(pipeline);
    await write('fx', rates('rate'));
    const found = [];
    for (const pipeline of [...order, ...order]) found.push(await watch(pipeline));
    expect(found).toEqual([...sources, ...sources]);
  });

  test('dependsOn carries a fault through three pipelines, along the columns that it reached', async () => {
    const { check, hooks } = await company();
    const day = async (...spoilt: string[]) => {
      const query = rates(...spoilt);
      const silver = { query, dependsOn: 'bronze_fx' };
      const first = await check('sales', { bronze_fx: { query }, silver_fx: silver });
      await check('ops', { rates: { query, dependsOn: 'sales/silver_fx' }, gold: { query, dependsOn: 'rates' } });
      const own = { query: rates(...spoilt, ...spoilt.map(() => 'fee')), dependsOn: ['ops/gold', 'ops/gone'] };
      return { first, last: await check('finance', { report: own }) };
    };
    await day();
    const { first, last } = await day('rate');
    expect(traced(last).toSorted()).toEqual(['report fee < report', 'report rate < sales/bronze_fx']);
    expect(last.findings.find(({ upstream }) => upstream)?.incidentId).toBe(first.findings[0]?.incidentId);
    expect(unknownInputWarnings(last.nodes)).toEqual([
      expect.stringMatching(/^report depends on "ops\/gone", which is no node/),
    ]);
    expect(hooks.sales.heard()).toEqual(['opened fail bronze_fx']);
  });

  test("the config may name another pipeline's node, and a node of that very name wins", async () => {
    const nodes = { report: { table: 'report.parquet', dependsOn: ['sales/bronze_fx'] } };
    const { sales, check, write, context } = await company({ pipelines: { finance: { nodes } } });
    const day = async (query: string) => {
      await sales(query);
      await write('report', query);
      const given = await context();
      const named = { 'sales/bronze_fx': { table: 'own.parquet' }, copy: { query, dependsOn: 'sales/bronze_fx' } };
      return [await checkDescribedRun(given, configuredRun(given.config)), await check('ops', named)].map(traced);
    };
    await write('own', rates());
    await day(rates());
    const [configured, shadowed] = await day(`${rates()} limit 50`);
    expect(configured).toContain('report rowCount < sales/bronze_fx');
    expect(shadowed).toContain('copy rowCount < copy');
  });

  test('a source that cannot be read is linked by its name in the catalog', async () => {
    const { check } = await company();
    const day = async (query: string) => {
      await check('sales', { bronze_fx: { query, relation: '"lake"."main"."fx"', sql: 'select 1' } });
      const source = {
        table: undefined,
        status: 'skipped',
        relation: 'LAKE.MAIN.FX',
        dependsOn: [],
        owner: 'sales-team',
      };
      return check('finance', { 'source.fx': source, report: { query, dependsOn: 'source.fx' } });
    };
    await day(rates());
    expect(traced(await day(rates('rate')))).toEqual(['report rate < sales/bronze_fx']);
  });

  test('an accepted change is still the cause, until the reader accepts it too', async () => {
    const { sales, finance, accept, hooks } = await soundCompany();
    await accept(await sales(rates('rate')));
    await sales(rates('rate'));
    await finance(rates('rate'));
    const report = await finance(rates('rate'));
    expect(report.summary).toContain('fx is impacted by sales/bronze_fx, whose change sales-team has accepted.');
    expect((await accept(report)).resolved).toHaveLength(2);
    expect((await finance(rates('rate'))).findings).toEqual([]);
    expect(hooks.finance.heard()).toEqual(['opened fail sales/bronze_fx', 'resolved fail sales/bronze_fx']);
  });

  test("the reader's acceptance leaves the incident open upstream, and an incident's silence holds below", async () => {
    const { sales, finance, accept, silence, hooks, incident } = await soundCompany();
    const incidentId = (await sales(rates('rate'))).findings[0]?.incidentId;
    await silence({ incidentId, duration: '1h' });
    await accept(await finance(rates('rate')));
    expect(await incident(incidentId)).toMatchObject({ status: 'open', pipeline: 'sales' });
    expect(hooks.finance.requests).toEqual([]);
  });

  test('a late run names the incident that was open at its start, and pruning loses no open finding', async () => {
    const { sales, finance, incident, context } = await soundCompany();
    const id = (await sales(rates('rate'))).findings[0]?.incidentId;
    await finance(rates('rate'));
    const late = await finance(rates('rate'), { startedAt: '2026-01-03T12:00:00Z' });
    expect(late.findings).toMatchObject([
      { source: 'sales/bronze_fx', incidentId: null },
      { source: 'sales/bronze_fx' },
    ]);
    await sales(rates());
    await sales(rates());
    const given = await context();
    const none = { maxAge: 1, maxRuns: 1 };
    const config = { ...given.config, retention: { ...given.config.retention, rows: none, history: none } };
    expect(await pruneHistory({ ...given, config }, new Date('2040-01-01'))).toMatchObject({ incidents: 1 });
    expect(await incident(id)).toMatchObject({ id, status: 'open', findings: [{ node: 'fx' }, { node: 'report' }] });
  });

  test('an input that a failure left as it was is stale, until it is rebuilt', async () => {
    const { check, hooks, accept } = await company({
      pipelines: { finance: { rules: { freshness: { warn: '36h' } } } },
    });
    const sales = (status: string, query?: string) =>
      check('sales', {
        bronze_fx: { table: undefined, status },
        silver_fx: { query, dependsOn: 'bronze_fx', status: query ? 'success' : 'skipped' },
      });
    const finance = (query: string) =>
      check('finance', { fx: { table: 'silver_fx.parquet' }, report: { query, dependsOn: 'fx' } });
    const ops = () => check('ops', { copy: { table: undefined, dependsOn: 'sales/silver_fx' } });
    await sales('success', rates());
    await finance(rates());
    const id = (await sales('failed')).findings[0]?.incidentId;
    const report = await finance(rates());
    expect(report).toMatchObject({ status: 'warn', stale: ['fx'], sources: ['sales/bronze_fx'] });
    expect(report.summary).toMatch(
      `fx is ${IMPACT} In fx, the table is stale, as sales/bronze_fx failed and sales/silver_fx did not rebuild it.`,
    );
    expect(report.findings.map(({ rule, incidentId }) => [rule, incidentId])).toEqual([
      ['freshness', id],
      ['freshness', id],
      ['inputStale', id],
    ]);
    expect(await ops()).toMatchObject({
      stale: ['sales/silver_fx'],
      findings: [{ rule: 'inputStale', incidentId: id }],
    });
    expect((await accept(await ops())).resolved).toEqual([]);
    await finance(rates());
    const fresh = `${rates()} limit 199`;
    await sales('success', fresh);
    expect(await finance(fresh)).toMatchObject({ stale: [], findings: [] });
    expect(await ops()).toMatchObject({ stale: [], findings: [] });
    expect(hooks.finance.heard()).toEqual(['opened warn sales/bronze_fx', 'resolved warn sales/bronze_fx']);
  });

  test('an owner of both pipelines hears once, and two that read each other are checked at once', async () => {
    const { check, hooks, write } = await company();
    const nodes = (own: string, other: string) => ({
      [own]: { rowsWritten: 200, owner: 'sales-team' },
      input: { table: `${other}.parquet`, owner: 'sales-team' },
    });
    const both = () => Promise.all([check('sales', nodes('a', 'b')), check('finance', nodes('b', 'a'))]);
    for (const name of ['a', 'b']) await write(name, rates());
    await both();
    await write('a', rates('rate'));
    await check('sales', nodes('a', 'b'));
    await write('b', rates('fee'));
    await check('finance', nodes('b', 'a'));
    const [sales, finance] = (await both()).map((report) => traced(report).toSorted());
    expect(sales).toEqual(['a rate < a', 'input fee < finance/b']);
    expect(finance).toEqual(['b fee < b', 'input rate < sales/a']);
    expect(hooks.sales.heard()).toEqual(['opened fail a', 'opened fail b']);
  });

  test('the service joins the incident, and its alerter tells the reader', async () => {
    const hook = await newReceiver();
    const config = { rules: RULES, alerts: [{ channel: 'webhook', url: hook.url, owner: 'finance-team' }] };
    const api = await startApi({ databaseUrl: await newDatabaseUrl(), config });
    const alerter = await startRoles(api.runtime, [AlerterModule]);
    const day = async (query: string) => {
      await api.run({ bronze_fx: query }, { pipeline: 'sales' });
      const nodes = [{ name: 'fx', table: 'bronze_fx.parquet', owner: 'finance-team' }];
      return api.run({}, { pipeline: 'finance', nodes });
    };
    try {
      await day(rates());
      const [{ incidentId }] = (await day(rates('rate'))).findings;
      const { json } = await api.get(`/v1/incidents/${incidentId}`);
      expect(json).toMatchObject({ source: 'bronze_fx', findings: [{ pipeline: 'sales' }, { pipeline: 'finance' }] });
      await day(rates());
      expect((await hook.received(2)).map(({ body }) => body)).toMatchObject([
        { type: 'driftline.incident.opened', incidentId, summary: expect.stringContaining('already open with sales.') },
        { type: 'driftline.incident.resolved', incidentId },
      ]);
    } finally {
      await api.runtime.events.close();
      await alerter.close();
      await api.close();
    }
  });
});

describe('causes across pipelines, by what the runs say', () => {
  test('with no rule set, a bad batch and a failed run are both put down to the writer', async () => {
    const { run } = await newProject('');
    const batches = (days: number, bad = -1) =>
      `select i as id, case when i // 300 = ${bad} and i % 2 = 0 then null else 1 + hash(i) % 7 end as rate from range(${days * 300}) t(i)`;
    const day = async (query: string, sales: object = { query, rowsWritten: 300 }) => {
      await run({ bronze_fx: { key: 'id', ...sales } }, { pipeline: 'sales' });
      const nodes = { fx: { table: 'bronze_fx.parquet', key: 'id' }, report: { query, key: 'id', dependsOn: 'fx' } };
      return run(nodes, { pipeline: 'finance' });
    };
    const sourcesOf = ({ findings }: RunDiff) => [...new Set(findings.map(({ source }) => source))];
    for (let days = 1; days <= 7; days++) expect((await day(batches(days))).findings).toEqual([]);
    const stale = await day(batches(7), { status: 'failed' });
    expect([sourcesOf(stale), stale.stale]).toEqual([['sales/bronze_fx'], ['fx']]);
    expect(traced(stale)).toContain('fx rowCount < sales/bronze_fx');
    expect((await day(batches(9))).findings).toEqual([]);
    expect(sourcesOf(await day(batches(10, 9)))).toEqual(['sales/bronze_fx']);
    expect(sourcesOf(await day(batches(11, 9)))).toEqual(['sales/bronze_fx']);
    expect((await day(batches(12))).findings).toEqual([]);
  });

  test('a fault is followed into a computed column, also when it was mended after the reader began', async () => {
    const { run } = await newProject('', { rules: RULES });
    const sales = (query: string, day: number) => run({ bronze_fx: query }, { pipeline: 'sales', ...on(day) });
    const on = (day: number) => ({ startedAt: `2026-02-0${day}T00:00:00Z` });
    const sql = 'select id, 2 * rate as eur from bronze_fx';
    const finance = (query: string, day: number) =>
      run(
        { report: { query: `select id, 2 * rate as eur from (${query})`, dependsOn: 'sales/bronze_fx', sql } },
        on(day),
      );
    await sales(rates(), 1);
    await finance(rates(), 2);
    await sales(rates('rate'), 3);
    await sales(rates(), 5);
    expect((await finance(rates('rate'), 4)).summary).toMatch(
      /^report is impacted by sales.bronze_fx, which has since been mended/,
    );
  });

  test("an old fault upstream explains none of the reader's new ones", async () => {
    const { run, accept } = await newProject('', { rules: RULES });
    const day = async (theirs: number, own: number) => {
      await run({ bronze_fx: `${rates()} limit ${theirs}` }, { pipeline: 'sales' });
      return run({ report: { query: `${rates()} limit ${own}`, dependsOn: 'sales/bronze_fx' } });
    };
    await day(200, 200);
    const impacted = await day(80, 80);
    expect(traced(impacted)).toEqual(['report rowCount < sales/bronze_fx']);
    await accept(impacted.run.id);
    expect(traced(await day(80, 20))).toEqual(['report rowCount < report']);
  });

  test("an OpenLineage input is another job's output", async () => {
    const { folder, context } = await newProject('', { rules: RULES });
    const check = async (events: object[]) => {
      writeFileSync(join(folder, 'events.json'), JSON.stringify(events));
      const given = await context();
      const runs = await readRuns(join(folder, 'events.json'), given.config);
      return checkDescribedRun(given, runs[0]!);
    };
    const [fx, report] = [join(folder, 'fx.parquet'), join(folder, 'report.parquet')];
    const day = async (number: number, query: string) => {
      for (const file of [fx, report]) await writeParquet(file, query);
      await check(dagRun(`sales#${number}`, number * 100, [fx]));
      return check(dagRun(`finance#${number}`, number * 100 + 10, [report], { inputs: [fx] }));
    };
    await day(1, rates());
    const { findings } = await day(2, rates('rate'));
    expect(findings.map(({ upstream }) => upstream?.pipeline)).toEqual(['sales', 'sales']);
  });

  test("Odibi's input from another pipeline is a dependsOn", async () => {
    const { folder, context } = await newProject('');
    const edges = [{ source: 'bronze_fx', target: 'report', source_pipeline: 'sales' }];
    const story = {
      pipeline_name: 'finance',
      run_id: '1',
      started_at: '2026-10-25T00:30:00+00:00',
      completed_at: '2026-10-25T00:30:01+00:00',
      nodes: [{ node_name: 'report', status: 'success' }],
      graph_data: { nodes: [{ id: 'report' }, { id: 'bronze_fx', is_external: true }], edges },
    };
    writeFileSync(join(folder, 'run_1.json'), JSON.stringify(story));
    const runs = await readRuns(join(folder, 'run_1.json'), (await context()).config);
    expect(runs).toMatchObject([{ run: { nodes: [{ name: 'report', dependsOn: ['sales/bronze_fx'] }] } }]);
  });
});
