import { execFile, execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { parse } from 'yaml';
import { loadConfig } from '#config';
import { tempFolder } from '../support/folders.js';
import { deployTools } from '../support/helm.js';
import { describeIf, projectRoot } from '../support/needs.js';

const SECRETS = { POSTGRES_PASSWORD: 'p@ss/word', DRIFTLINE_TOKEN: 'w', METRICS_TOKEN: 'r', GRAFANA_PASSWORD: 'g' };
const promtool = process.env.TEST_PROMTOOL;

/** What `docker compose config` makes of the file, with no .env. */
function compose(env: object = SECRETS) {
  const args = ['--env-file', '/dev/null', '-f', join(projectRoot, 'deploy/compose.yaml'), 'config', '--format=json'];
  const options = { env: { ...env }, encoding: 'utf8', stdio: 'pipe' } as const;
  return JSON.parse(execFileSync(join(deployTools!, 'bin/docker-compose'), args, options));
}

/** The file of this repository that a service sees at `target`. */
const sourceOf = (service: any, target: string): string =>
  service.volumes.find((volume: any) => volume.target === target).source;

const readYaml = (path: string) => parse(readFileSync(path, 'utf8'));

describeIf(deployTools, 'Helm and its fellow tools', 'the Compose file', () => {
  test('has every part, mounts only files that exist, and publishes only on loopback', () => {
    const { services } = compose();
    expect(Object.keys(services).join(' ')).toBe(
      'alerter alertmanager api grafana kafka migrate postgres prometheus worker',
    );
    const all: any[] = Object.values(services);
    const binds = all.flatMap(({ volumes = [] }) => volumes).filter(({ type }) => type === 'bind');
    expect(binds.filter(({ source }) => !existsSync(source))).toEqual([]);
    expect([...new Set(all.flatMap(({ ports = [] }) => ports).map((port) => port.host_ip))]).toEqual(['127.0.0.1']);
    expect(join(services.api.build.context, services.api.build.dockerfile)).toBe(
      join(projectRoot, 'deploy/Dockerfile'),
    );
    expect(services.worker.environment).toMatchObject({
      DRIFTLINE_TOKENS: 'write:w,metrics:r',
      PGPASSWORD: 'p@ss/word',
    });
  });

  test.each(Object.keys(SECRETS))('has no default for %s', (name) => {
    expect(() => compose({ ...SECRETS, [name]: undefined })).toThrow(`${name} is missing a value`);
  });

  test('gives Driftline a config, and Grafana its source and dashboards', async () => {
    const { api, grafana } = compose().services;
    const { alerts } = await loadConfig(join(sourceOf(api, '/data'), 'driftline.yaml'));
    expect(alerts).toMatchObject([{ channel: 'alertmanager', url: 'http://alertmanager:9093' }]);
    const provisioned = (kind: string, file: string) =>
      readYaml(join(sourceOf(grafana, `/etc/grafana/provisioning/${kind}`), file));
    expect(provisioned('datasources', 'prometheus.yaml').datasources).toMatchObject([
      { url: 'http://prometheus:9090' },
    ]);
    const [{ options }] = provisioned('dashboards', 'driftline.yaml').providers;
    expect(sourceOf(grafana, options.path)).toBe(join(projectRoot, 'helm/driftline/dashboards'));
  });

  test.each([
    [200, 0],
    [503, 1],
  ])("the roles' health check takes %d from /readyz as exit code %d", async (status, exit) => {
    const server = createServer(({ url }, response) => response.writeHead(url === '/readyz' ? status : 404).end());
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const [, program, ...args] = compose().services.worker.healthcheck.test;
    const moved = args.map((arg: string) => arg.replace(':8080', `:${(server.address() as AddressInfo).port}`));
    const [code] = await once(execFile(join(deployTools!, 'bin', program), moved), 'exit');
    server.close();
    expect(code).toBe(exit);
  });

  describeIf(promtool && process.env.TEST_ALERTMANAGER_URL, 'Prometheus and Alertmanager', 'its monitoring', () => {
    test('promtool and amtool take their configs', () => {
      const { prometheus, alertmanager } = compose().services;
      const config = readYaml(sourceOf(prometheus, '/etc/prometheus/prometheus.yml'));
      const [{ authorization }] = config.scrape_configs;
      expect(authorization.credentials_file).toBe(`/run/secrets/${prometheus.secrets[0].source}`);
      const folder = tempFolder({ token: 'r' });
      authorization.credentials_file = join(folder, 'token');
      config.rule_files = config.rule_files.map((path: string) => sourceOf(prometheus, path));
      writeFileSync(join(folder, 'config'), JSON.stringify(config));
      expect(String(execFileSync(promtool!, ['check', 'config', join(folder, 'config')]))).toMatch(/\d+ rules found/);
      const routes = sourceOf(alertmanager, '/etc/alertmanager/alertmanager.yml');
      expect(String(execFileSync('amtool', ['check-config', routes]))).toMatch('SUCCESS');
    });
  });
});
