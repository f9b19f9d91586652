import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { startApi } from '../support/api.js';
import { describeDatabases } from '../support/databases.js';
import { tempFolder } from '../support/folders.js';
import { describeIf } from '../support/needs.js';
import { orders } from '../support/project.js';

const { TEST_SCHEMATHESIS } = process.env;

const CHECKS = [
  'not_a_server_error',
  'status_code_conformance',
  'content_type_conformance',
  'response_headers_conformance',
  'response_schema_conformance',
  'unsupported_method',
  'ignored_auth',
];

describeIf(TEST_SCHEMATHESIS, 'schemathesis', 'schemathesis', () => {
  describeDatabases('against the OpenAPI document', (newDatabaseUrl) => {
    let url: string;
    let incidentId: string;

    beforeAll(async () => {
      const databaseUrl = await newDatabaseUrl();
      const seeding = await startApi({ databaseUrl });
      await seeding.run({ orders: orders(1000) });
      const { findings } = await seeding.run({ orders: orders(300, 2) });
      await seeding.close();
      const env = { DRIFTLINE_TOKENS: 'secret', DRIFTLINE_MAX_WRITES_PER_MINUTE: '1000000' };
      ({ url } = await startApi({ databaseUrl, folder: seeding.folder, env }));
      incidentId = findings[0].incidentId;
    });

    async function schemathesis(config: string, ...args: string[]) {
      const child = spawn(
        TEST_SCHEMATHESIS!,
        [
          'run',
          `${url}/openapi.json`,
          '--header',
          'Authorization: Bearer secret',
          '--checks',
          CHECKS.join(','),
          '--seed',
          '1',
          '--no-color',
          '--suppress-health-check',
          'all',
          ...args,
        ],
        { cwd: tempFolder({ 'schemathesis.toml': config }) },
      );
      const [stdout, stderr, [exit]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
      // It only warns of a part of the document that it cannot follow, and then checks nothing against it.
      return exit === 0 && !stdout.includes('Unresolvable') ? 'passed' : stdout + stderr;
    }

    test('generated requests get no 5xx and no undocumented answer', async () => {
      expect(await schemathesis('', '--phases', 'coverage,fuzzing', '--max-examples', '10')).toBe('passed');
    }, 400_000);

    // Generated names match nothing, so the answers above are mostly empty lists and 404s.
    test('nor do requests that name real runs, tables and incidents', async () => {
      const config = `
        [parameters]
        pipeline = "shop"
        environment = "default"
        node = "orders"
        column = "price"
        "path.id" = "2"
        from = "1"
        to = "2"
        left = "orders.parquet"
        right = "orders.parquet"
        wait = 30

        [[operations]]
        include-operation-id = "getIncident"
        parameters = { "path.id" = "${incidentId}" }`;
      const args = ['--phases', 'fuzzing', '--mode', 'positive', '--max-examples', '5'];
      expect(await schemathesis(config, ...args)).toBe('passed');
    });
  });
});
