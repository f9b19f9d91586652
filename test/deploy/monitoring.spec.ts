import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { newPostgresDatabase, postgresUrl } from '../support/databases.js';
import { tempFolder } from '../support/folders.js';
import { describeIf, projectRoot } from '../support/needs.js';
import { writeParquet } from '../support/parquet.js';
import { orders } from '../support/project.js';
import { startPrometheus } from '../support/prometheus.js';
import { serve, until, type Server } from '../support/server.js';

const { TEST_PROMETHEUS, TEST_PROMTOOL, TEST_ALERTMANAGER_URL } = process.env;
const RULES = join(projectRoot, 'helm/driftline/rules/driftline.yaml');
const RULE_TESTS = join(projectRoot, 'test/deploy/monitoring-rules.yaml');
const DASHBOARDS = join(projectRoot, 'helm/driftline/dashboards');

const dashboards = readdirSync(DASHBOARDS).map((file) => JSON.parse(readFileSync(join(DASHBOARDS, file), 'utf8')));
const panels: any[] = dashboards.flatMap((dashboard) => dashboard.panels);

function promtool(args: string[], input?: string) {
  const { status, stdout, stderr } = spawnSync(TEST_PROMTOOL!, args, { input, encoding: 'utf8' });
  return status === 0 ? 'passed' : stdout + stderr;
}

describeIf(TEST_PROMTOOL, 'Prometheus', 'the alert rules', () => {
  test('are sound', () => {
    expect(promtool(['check', 'rules', '--lint-fatal', RULES])).toBe('passed');
  });

  test('each fire in their unit tests', () => {
    expect(promtool(['test', 'rules', RULE_TESTS])).toBe('passed');
    const rules = parse(readFileSync(RULES, 'utf8')).groups.flatMap((group: any) => group.rules);
    const tested = readFileSync(RULE_TESTS, 'utf8').match(/(?<=alertname=")\w+/g);
    expect(new Set(tested)).toEqual(new Set(rules.map(({ alert }: any) => alert)));
  });
});

const available = TEST_PROMETHEUS && TEST_ALERTMANAGER_URL && postgresUrl;

describeIf(available, 'Prometheus, Alertmanager and PostgreSQL', 'two APIs, a worker and an alerter', () => {
  const pipeline = `shop-${randomUUID()}`;
  let servers: Server[];
  let query: Awaited<ReturnType<typeof startPrometheus>>;
  let check: (rows: string, fields?: object) => Promise<string>;

  /** Fills the variables in as Grafana does. */
  const ask = (expr: string, chosen = { pipeline, environment: 'default' }) =>
    query(
      expr
        .replaceAll('$pipeline', chosen.pipeline)
        .replaceAll('$environment', chosen.environment)
        .replaceAll('$__rate_interval', '5m'),
    );
  const valuesOf = async (title: string, chosen?: Parameters<typeof ask>[1]) => {
    const { targets } = panels.find((panel) => panel.title === title);
    const series = await Promise.all(targets.map(({ expr }: any) => ask(expr, chosen)));
    return series.flat().map(({ value }) => value as number);
  };

  beforeAll(async () => {
    const cwd = tempFolder({
      'driftline.yaml': `alerts: [{ channel: alertmanager, url: "${TEST_ALERTMANAGER_URL}" }]`,
    });
    const place = { cwd, env: { DRIFTLINE_DATABASE_URL: await newPostgresDatabase() } };
    servers = await Promise.all(['api', 'api', 'worker', 'alerter'].map((role) => serve(place, ['--role', role])));
    const at = (urls: string[]) => [{ targets: urls.map((url) => new URL(url).host) }];
    query = await startPrometheus({
      global: { scrape_interval: '1s', evaluation_interval: '1s' },
      rule_files: [RULES],
      alerting: { alertmanagers: [{ static_configs: at([TEST_ALERTMANAGER_URL!]) }] },
      scrape_configs: [{ job_name: 'driftline', static_configs: at(servers.map(({ url }) => url)) }],
    });
    check = async (rows, fields) => {
      await writeParquet(join(cwd, 'orders.parquet'), rows);
      const nodes = [{ name: 'orders', table: 'orders.parquet', key: ['id'] }];
      return (await servers[0]!.call('/v1/runs?wait=60', { pipeline, nodes, ...fields })).json.status;
    };
    await check(orders(5), { environment: 'staging' });
    await check(orders(1000));
    await check(orders(1010));
    // A rate needs a sample from before the work that it is to show.
    await until(async () => (await query('count(up == 1) == 4 and count(driftline_table_rows) == 4')).length);
  });

  test('a healthy pipeline shows zeros and raises no alert', async () => {
    for (const title of ['Failing findings', 'Warnings', 'Schema drift']) expect(await valuesOf(title)).toEqual([0]);
    expect(await query('ALERTS{alertstate="firing"}')).toEqual([]);
  });

  describe('after a column is dropped', () => {
    const scraped = 'count(driftline_open_findings_by_rule{rule="columnRemoved"}) == 2';
    const timed = 'rate(driftline_task_duration_seconds_count{kind="compare"}[5m]) > 0';
    beforeAll(async () => {
      await check('select i as id from range(1020) t(i)');
      await until(async () => (await query(`${scraped} and on () ${timed}`)).length);
    });

    test('Alertmanager has one alert for the drift', async () => {
      const firing = await until(async () => {
        const alerts = (await (await fetch(`${TEST_ALERTMANAGER_URL}/api/v2/alerts`)).json()) as any[];
        const own = alerts.filter(({ labels }) => labels.pipeline === pipeline && !labels.incident_id);
        return own.length > 0 && own;
      });
      expect((firing as any[]).map(({ labels, annotations }) => [labels, annotations.summary])).toEqual([
        [
          {
            alertname: 'DriftlineSchemaDrift',
            pipeline,
            environment: 'default',
            node: 'orders',
            rule: 'columnRemoved',
            severity: 'fail',
          },
          `The schema of orders in ${pipeline} changed: columnRemoved.`,
        ],
      ]);
    });

    test.each(panels.map(({ title, targets, datasource }) => [title, targets, datasource]))(
      'the panel "%s" has data',
      async (_, targets, datasource) => {
        expect(datasource.uid).toBe('${datasource}');
        for (const { expr } of targets) {
          const hasNumber = async () => (await ask(expr)).some(({ value }) => Number.isFinite(value));
          expect(await until(hasNumber, 10_000)).toBe(true);
        }
      },
    );

    test('the panels count the state once, and follow the variables', async () => {
      for (const title of ['Tables', 'Failing findings', 'Schema drift', 'Open findings', 'Open findings by rule'])
        expect([title, await valuesOf(title)]).toEqual([title, [1]]);
      expect(await valuesOf('Rows')).toEqual([1020]);
      expect(await valuesOf('Most changed tables')).toEqual([10]);
      expect(await valuesOf('Processes')).toEqual([2, 1, 1]);
      expect(await valuesOf('Rows', { pipeline: '.*', environment: 'staging' })).toEqual([5]);
      expect(await valuesOf('Rows', { pipeline: 'other', environment: '.*' })).toEqual([]);
    });

    test('the variables have values', async () => {
      for (const { templating } of dashboards) {
        const offered = [];
        for (const variable of templating.list.filter(({ type }: any) => type === 'query')) {
          const [, selector, label] = /^label_values\((.*), (\w+)\)$/.exec(variable.query)!;
          offered.push(new Set((await ask(selector!)).map(({ labels }) => labels[label!])));
        }
        expect(offered).toEqual([new Set([pipeline]), new Set(['default', 'staging'])]);
      }
    });

    test('every metric that the rules name is exported, and promtool finds no fault in any role', async () => {
      const texts = await Promise.all(servers.map(async (server) => (await server.call('/metrics')).text));
      for (const text of texts) expect(promtool(['check', 'metrics'], text)).toBe('passed');
      const exported = texts.join('\n').match(/^\w+/gm);
      expect(exported).toEqual(expect.arrayContaining(readFileSync(RULES, 'utf8').match(/driftline_\w+/g)!));
    });

    test('a worker that is killed is seen to be down', async () => {
      await servers[2]!.stop('SIGKILL');
      const down = () => query('ALERTS{alertname="DriftlineRoleDown", role="worker"}');
      await until(async () => (await down()).length);
      expect(await valuesOf('Processes')).toEqual([2, 0, 1]);
    });
  });
});
