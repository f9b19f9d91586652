import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { migrations } from '../../migrations/index.js';
import { newPostgresDatabase, onServer, postgresUrl } from '../support/databases.js';
import { withAdmin } from '../support/event-logs.js';
import { deployTools, render, variablesOf } from '../support/helm.js';
import { buildImage, newVolume, startContainer, type Image } from '../support/image.js';
import { describeIf, projectRoot } from '../support/needs.js';
import { writeParquet } from '../support/parquet.js';
import { orders } from '../support/project.js';
import { newReceiver } from '../support/receiver.js';
import { until } from '../support/server.js';

const ROLES = ['api', 'worker', 'alerter'];
const saslBroker = process.env.TEST_KAFKA_SASL_BROKERS;

async function freePorts(count: number) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

async function newLake() {
  const lake = newVolume();
  await writeParquet(join(lake, 'good.parquet'), orders(1000));
  await writeParquet(join(lake, 'bad.parquet'), orders(100));
  return lake;
}

async function statusOfRun(url: string, token: string, table: string) {
  const response = await fetch(`${url}/v1/runs?wait=60`, {
    method: 'POST',
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
    body: JSON.stringify({ pipeline: 'shop', nodes: [{ name: 'orders', table }] }),
  });
  const body: any = await response.json();
  return response.ok ? body.status : body;
}

describeIf(deployTools, 'Helm and its fellow tools', 'the image, built without Docker', () => {
  let image: Image;

  beforeAll(async () => {
    image = await buildImage();
  }, 600_000);

  test('holds the production dependencies alone, for the release of Node.js that is tested here', () => {
    const { dependencies } = JSON.parse(readFileSync(join(projectRoot, 'package.json'), 'utf8'));
    const has = (name: string) => existsSync(join(image.root, 'app/node_modules', name, 'package.json'));
    expect(Object.keys(dependencies).filter((name) => !has(name))).toEqual([]);
    expect(['jest', 'esbuild', 'prettier', 'oxlint', '@swc/core', 'vite', 'react'].filter(has)).toEqual([]);
    expect(readdirSync(join(image.root, 'app'))).toEqual(['dist', 'node_modules', 'package.json', 'schemas']);
    const version = execFileSync(join(deployTools!, 'bin/node'), ['-p', 'process.versions.node'], { encoding: 'utf8' });
    expect(image.base).toMatch(`node:${version.split('.')[0]}-`);
  });

  test('its own command serves as a user other than root, checks runs, and stops on SIGTERM', async () => {
    const token = randomUUID();
    const container = startContainer(image, {
      args: [...image.cmd, '--port', '0'],
      env: { DRIFTLINE_TOKENS: token },
      mounts: [
        { source: await newLake(), target: '/data', readOnly: true },
        { source: newVolume(), target: '/tmp' },
        // With the owner that the image gave it, as a new named volume has.
        { source: join(image.root, 'var/lib/driftline'), target: '/var/lib/driftline' },
      ],
    });
    const ready = await container.ready();
    expect(readFileSync(`/proc/${ready.pid}/status`, 'utf8')).toMatch(/^Uid:(\t[1-9]\d*){4}$/m);
    const url = `http://127.0.0.1:${new URL(ready.url).port}`;
    expect(await statusOfRun(url, token, 'good.parquet')).toBe('ok');
    expect(await statusOfRun(url, token, 'bad.parquet')).toBe('fail');
    process.kill(ready.pid, 'SIGTERM');
    expect(await container.ended).toMatchObject({ exit: 0 });
  });

  describeIf(postgresUrl && saslBroker, 'PostgreSQL and Kafka', "with the chart's commands and variables", () => {
    test('two hooks migrate at once, the roles answer their probes, and a run reaches its alert', async () => {
      const [receiver, databaseUrl, lake, ports] = await Promise.all([
        newReceiver(),
        newPostgresDatabase(),
        newLake(),
        freePorts(3),
      ]);
      const [writeToken, metricsToken] = [randomUUID(), randomUUID()];
      const secrets: Record<string, Record<string, string>> = {
        driftline: {
          'database-url': databaseUrl,
          tokens: `write:${writeToken}`,
          'metrics-token': metricsToken,
          'kafka-username': 'driftline',
          'kafka-password': 'test-password',
        },
        kafka: { authority: readFileSync(process.env.TEST_KAFKA_CERT!, 'utf8') },
        alerts: { HOOK_URL: receiver.url },
      };
      const objects = render({
        config: { roots: ['/lake'], alerts: [{ channel: 'webhook', url: '${HOOK_URL}' }] },
        kafka: {
          brokers: [saslBroker],
          prefix: `test-${randomUUID()}.`,
          partitions: 2,
          tls: { caSecret: { name: 'kafka', key: 'authority' } },
          sasl: { mechanism: 'scram-sha-512' },
        },
        // Pods have an address each, and these processes share one.
        api: { port: ports[0] },
        worker: { port: ports[1], memoryLimit: '256MB', autoscaling: { enabled: true, maxReplicas: 2 } },
        alerter: { port: ports[2] },
        ingress: { enabled: true, host: 'driftline.example.com', tlsSecretName: 'tls' },
        serviceMonitor: { enabled: true },
        extraEnvFrom: [{ secretRef: { name: 'alerts' } }],
        extraVolumes: [{ name: 'lake', persistentVolumeClaim: { claimName: 'lake' } }],
        extraVolumeMounts: [{ name: 'lake', mountPath: '/lake', readOnly: true }],
      });
      const claims: Record<string, string> = { lake, 'driftline-snapshots': newVolume() };

      function folderOf({ persistentVolumeClaim, configMap, secret }: any) {
        if (persistentVolumeClaim) return claims[persistentVolumeClaim.claimName]!;
        if (configMap) return newVolume(objects[`ConfigMap/${configMap.name}`].data);
        const files = secret?.items.map(({ key, path }: any) => [path, secrets[secret.secretName]![key]]);
        return newVolume(Object.fromEntries(files ?? []));
      }

      function startPod(name: string) {
        const { containers, volumes, securityContext } = objects[name].spec.template.spec;
        expect(containers[0].command).toBeUndefined();
        return startContainer(image, {
          args: containers[0].args,
          env: variablesOf(containers[0], secrets),
          user: `${securityContext.runAsUser}:${securityContext.runAsGroup}`,
          mounts: containers[0].volumeMounts.map((mount: any) => ({
            source: folderOf(volumes.find((volume: any) => volume.name === mount.name)),
            target: mount.mountPath,
            readOnly: mount.readOnly,
          })),
        });
      }

      // Both hooks are held at the migrations' lock, so that they do meet.
      const gate = onServer(
        `do $$ begin
           perform pg_advisory_xact_lock(x'64726674'::int);
           for turn in 1..1200 loop
             if (select count(*) from pg_locks join pg_database on database = pg_database.oid
                 where locktype = 'advisory' and not granted and datname = current_database()) = 2 then return; end if;
             perform pg_sleep(0.05);
           end loop;
           raise 'The two hooks never waited for the lock.';
         end $$`,
        databaseUrl,
      );
      const hooks = await Promise.all([1, 2].map(() => startPod('Job/driftline-migrate').ended));
      const migrated = { exit: 0, output: 'The history is up to date.\n' };
      expect(hooks).toEqual([migrated, migrated]);
      await gate;
      const applied = await onServer('select name from migrations order by id', databaseUrl);
      expect(applied).toEqual(migrations.map(({ name }) => ({ name })));

      const pods = ROLES.map((role) => startPod(`Deployment/driftline-${role}`));
      const ready = await Promise.all(pods.map((pod) => pod.ready()));
      expect(ready.map(({ roles }) => roles)).toEqual([['api'], ['worker'], ['alerter']]);
      const [scrape] = objects['ServiceMonitor/driftline'].spec.endpoints;
      const { name, key } = scrape.authorization.credentials;
      for (const role of ROLES) {
        const [container] = objects[`Deployment/driftline-${role}`].spec.template.spec.containers;
        const statusOf = async ({ port, path }: any, headers = {}) => {
          const { containerPort } = container.ports.find((each: any) => each.name === port);
          return (await fetch(`http://127.0.0.1:${containerPort}${path}`, { headers })).status;
        };
        for (const probe of ['startupProbe', 'livenessProbe', 'readinessProbe'])
          expect([role, probe, await statusOf(container[probe].httpGet)]).toEqual([role, probe, 200]);
        expect(await statusOf(scrape)).toBe(401);
        expect(await statusOf(scrape, { authorization: `Bearer ${secrets[name]![key]}` })).toBe(200);
      }

      const api = `http://127.0.0.1:${ports[0]}`;
      expect(await statusOfRun(api, metricsToken, '/lake/good.parquet')).toMatchObject({ code: 'forbidden' });
      expect(await statusOfRun(api, writeToken, '/lake/good.parquet')).toBe('ok');
      expect(await statusOfRun(api, writeToken, '/lake/bad.parquet')).toBe('fail');
      const [alert] = await receiver.received(1);
      expect(receiver.heard()).toEqual(['opened fail orders']);
      expect(alert!.body.url).toMatch(/^https:\/\/driftline\.example\.com\//);
      expect(readdirSync(claims['driftline-snapshots']!)).not.toEqual([]);

      // The groups whose lag KEDA is told to read are the ones in which the worker has done these tasks.
      const { triggers } = objects['ScaledObject/driftline-worker'].spec;
      expect(triggers).toHaveLength(2);
      await withAdmin(async (admin) => {
        for (const { topic, consumerGroup } of triggers.map(({ metadata }: any) => metadata)) {
          await until(async () => {
            const [offsets] = await admin.fetchOffsets({ groupId: consumerGroup, topics: [topic] });
            return offsets!.partitions.some(({ offset }) => Number(offset) > 0);
          }, 20_000);
        }
      });

      for (const { pid } of ready) process.kill(pid, 'SIGTERM');
      expect(await Promise.all(pods.map(({ ended }) => ended))).toMatchObject([{ exit: 0 }, { exit: 0 }, { exit: 0 }]);
    });
  });
});
