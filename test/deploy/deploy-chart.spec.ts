import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { VERSION } from '#config';
import { chart, deployTools, helm, render } from '../support/helm.js';
import { describeIf } from '../support/needs.js';

const EVERYTHING = {
  snapshots: { url: 's3://acme/snapshots' },
  kafka: {
    brokers: ['a:9093', 'b:9093'],
    prefix: 'staging.',
    replication: 3,
    tls: { caSecret: { name: 'kafka-ca', key: 'ca.pem' }, clientSecretName: 'kafka-client' },
    sasl: { mechanism: 'plain' },
  },
  worker: {
    environment: 'prod',
    autoscaling: { enabled: true },
    spill: { storageClass: 'fast' },
    nodeSelector: { disk: 'ssd' },
    podLabels: { team: 'data' },
    podAnnotations: { note: 'a: b' },
  },
  ingress: { enabled: true, className: 'traefik', host: 'driftline.example.com', tlsSecretName: 'tls' },
  serviceMonitor: { enabled: true, labels: { release: 'prometheus' } },
  prometheusRule: { enabled: true },
  dashboards: { enabled: true },
};

const ROLES = ['api', 'worker', 'alerter'];
const podOf = (object: any) => object.spec.template.spec;

describeIf(deployTools, 'Helm and its fellow tools', 'the Helm chart', () => {
  test.each([
    ['its defaults', {}],
    ['everything turned on', EVERYTHING],
  ])('passes helm lint with %s', (_, values) => {
    expect(helm(['lint', '--strict'], values)).toMatch('0 chart(s) failed');
  });

  test('by default needs no custom resource, holds no Secret, and runs this release', () => {
    const objects = render();
    const kinds = [...new Set<string>(Object.values(objects).map(({ kind }) => kind))];
    expect(kinds.toSorted().join(' ')).toBe('ConfigMap Deployment Job PodDisruptionBudget Service ServiceAccount');
    expect(podOf(objects['Deployment/driftline-api']).containers[0].image).toBe(`driftline:${VERSION}`);
  });

  test.each([
    ['nowhere without an Ingress', {}, ''],
    ['to the Ingress', { ingress: EVERYTHING.ingress }, 'https://driftline.example.com'],
    ['to publicUrl', { ingress: EVERYTHING.ingress, publicUrl: 'https://d.example/a' }, 'https://d.example/a'],
  ])('alerts link %s', (_, values, value) => {
    const { env } = podOf(render(values)['Deployment/driftline-alerter']).containers[0];
    expect(env).toContainEqual({ name: 'DRIFTLINE_PUBLIC_URL', value });
  });

  test('every pod is restricted, and has resources', () => {
    const pods = Object.values(render(EVERYTHING)).filter(({ spec }) => spec?.template);
    expect(pods).toHaveLength(4);
    for (const pod of pods.map(podOf)) {
      expect(pod).toMatchObject({
        automountServiceAccountToken: false,
        securityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } },
      });
      expect(pod.containers[0]).toMatchObject({
        securityContext: {
          allowPrivilegeEscalation: false,
          readOnlyRootFilesystem: true,
          capabilities: { drop: ['ALL'] },
        },
        resources: { requests: { cpu: expect.any(String) }, limits: { memory: expect.any(String) } },
      });
    }
  });

  test("a role's Service and disruption budget select its pods and no others", () => {
    const objects = render(EVERYTHING);
    const selectedBy = (selector: object) =>
      Object.keys(objects).filter((name) =>
        Object.entries(selector).every(([key, value]) => objects[name].spec?.template?.metadata.labels[key] === value),
      );
    for (const name of ROLES.map((role) => `driftline-${role}`)) {
      const own = [`Deployment/${name}`];
      expect(selectedBy(objects[`Deployment/${name}`].spec.selector.matchLabels)).toEqual(own);
      expect(selectedBy(objects[`PodDisruptionBudget/${name}`].spec.selector.matchLabels)).toEqual(own);
      expect(selectedBy(objects[`Service/${name}`].spec.selector)).toEqual(own);
      const { matchLabels } = objects['ServiceMonitor/driftline'].spec.selector;
      expect(objects[`Service/${name}`].metadata.labels).toMatchObject(matchLabels);
    }
    const [{ http }] = objects['Ingress/driftline'].spec.rules;
    expect(http.paths[0].backend.service).toEqual({ name: 'driftline-api', port: { name: 'http' } });
  });

  test('the hook uses nothing that the chart makes after it', () => {
    const job = render(EVERYTHING)['Job/driftline-migrate'];
    expect(job.metadata.annotations['helm.sh/hook']).toBe('pre-install,pre-upgrade');
    expect([podOf(job).serviceAccountName, podOf(job).volumes]).toEqual([undefined, undefined]);
    const own = render({ serviceAccount: { create: false, name: 'ours' } })['Job/driftline-migrate'];
    expect(podOf(own).serviceAccountName).toBe('ours');
  });

  test('KEDA has the workers to itself, and the credentials that they have', () => {
    const objects = render(EVERYTHING);
    expect(objects['Deployment/driftline-worker'].spec).not.toHaveProperty('replicas');
    expect(objects['ScaledObject/driftline-worker'].spec.triggers[1]).toMatchObject({
      metadata: {
        bootstrapServers: 'a:9093,b:9093',
        topic: 'staging.driftline.work.diffs',
        lagThreshold: '10',
        tls: 'enable',
        sasl: 'plaintext',
      },
      authenticationRef: { name: 'driftline-worker' },
    });
    expect(objects['TriggerAuthentication/driftline-worker'].spec.secretTargetRef).toEqual([
      { parameter: 'ca', name: 'kafka-ca', key: 'ca.pem' },
      { parameter: 'cert', name: 'kafka-client', key: 'tls.crt' },
      { parameter: 'key', name: 'kafka-client', key: 'tls.key' },
      { parameter: 'password', name: 'driftline', key: 'kafka-password' },
      { parameter: 'username', name: 'driftline', key: 'kafka-username' },
    ]);
  });

  test('carries the alert rules and the dashboards unchanged', () => {
    const objects = render({ ...EVERYTHING, ingress: {} });
    const read = (path: string) => readFileSync(join(chart, path), 'utf8');
    expect(objects['PrometheusRule/driftline'].spec).toEqual(parse(read('rules/driftline.yaml')));
    const dashboards = readdirSync(join(chart, 'dashboards')).map((name) => read(`dashboards/${name}`));
    expect(Object.values(objects['ConfigMap/driftline-dashboards'].data)).toEqual(dashboards);
  });

  test('the config and its files stay as they are written, and a change to them restarts nothing', () => {
    const config = { pipelines: { on: { nodes: { no: { table: '{{ x }}', sql: 'select 1\n  from t\n' } } } } };
    const configFiles = { 'team-a.yaml': config, 'team-b.yaml': '  # Zoë\r\n  pipelines: { b: }\r\n' };
    const [before, after] = [render(), render({ config, configFiles })];
    const { data } = after['ConfigMap/driftline'];
    expect([parse(data['driftline.yaml']), parse(data['team-a.yaml'])]).toEqual([config, config]);
    expect(data['team-b.yaml']).toBe(configFiles['team-b.yaml']);
    for (const name of ROLES.map((role) => `Deployment/driftline-${role}`))
      expect(after[name].spec.template).toEqual(before[name].spec.template);
  });

  test('the longest release name gives names that Kubernetes takes', () => {
    const names = Object.values(render(EVERYTHING, 'x'.repeat(53))).map(({ metadata }) => metadata.name);
    expect(names).toHaveLength(Object.keys(render(EVERYTHING)).length);
    expect(names.filter((name) => name.length > 63)).toEqual([]);
  });

  const scaled = (autoscaling: object) => ({
    ...EVERYTHING,
    worker: { autoscaling: { enabled: true, ...autoscaling } },
  });

  test.each([
    ['a misspelt value', { worker: { replica: 3 } }, /replica/],
    ['a database URL in the values', { database: { url: 'postgres://u:p@h/d' } }, /url/],
    ['a broker with no port', { kafka: { brokers: ['kafka'] } }, /brokers/],
    ["snapshots in a pod's own folder", { snapshots: { url: '/tmp/s' } }, /snapshots.url/],
    ['no place for snapshots', { snapshots: { existingClaim: '' } }, /Set snapshots.url/],
    ['an Ingress with no host', { ingress: { enabled: true } }, /Set ingress.host/],
    ['scaling without Kafka', { worker: { autoscaling: { enabled: true } } }, /Set kafka.brokers/],
    ['scaling to no worker', scaled({ minReplicas: 0 }), /minReplicas/],
    ['more workers than partitions', scaled({ maxReplicas: 13 }), /add partitions/],
    ['a least above the most', scaled({ minReplicas: 5, maxReplicas: 4 }), /above maxReplicas/],
  ])('refuses %s', (_, values, message) => {
    expect(() => render(values)).toThrow(message);
  });
});
