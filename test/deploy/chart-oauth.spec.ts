import { kafkaSettingsOf } from '../../libs/events/src/kafka/settings.js';
import { deployTools, render, variablesOf } from '../support/helm.js';
import { describeIf } from '../support/needs.js';

const SECRETS = { driftline: { 'database-url': 'u', tokens: 't', 'kafka-username': 'app', 'kafka-password': 'p' } };
const SCALED = { worker: { autoscaling: { enabled: true } } };

const rendered = (sasl: object, values: object = {}) =>
  render({ kafka: { brokers: ['kafka:9093'], sasl: { mechanism: 'oauthbearer', ...sasl } }, ...values });

function saslOf(objects: Record<string, any>) {
  const env = variablesOf(objects['Deployment/driftline-worker'].spec.template.spec.containers[0], SECRETS);
  expect(kafkaSettingsOf(['kafka:9093'], env).sasl).toMatchObject({ mechanism: 'oauthbearer' });
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) => (name.includes('_SASL_') ? [[name.split('_SASL_')[1], value]] : [])),
  );
}

describeIf(deployTools, 'Helm and its fellow tools', 'OAUTHBEARER in the chart', () => {
  test('a client reaches the pods and KEDA', () => {
    const tokenUrl = 'https://id.example/token';
    const objects = rendered({ tokenUrl, scope: 'a b', extensions: { x: '1', y: '2' } }, SCALED);
    expect(saslOf(objects)).toMatchObject({
      TOKEN_URL: tokenUrl,
      SCOPE: 'a b',
      EXTENSIONS: 'x=1,y=2',
      USERNAME: 'app',
    });
    const { configMapTargetRef } = objects['TriggerAuthentication/driftline-worker'].spec;
    expect(
      configMapTargetRef.map(({ parameter, name, key }: any) => [parameter, objects[`ConfigMap/${name}`].data[key]]),
    ).toEqual([
      ['oauthExtensions', 'x=1,y=2'],
      ['oauthTokenEndpointUri', tokenUrl],
      ['scopes', 'a,b'],
    ]);
  });

  test('a token file needs no client, and cannot serve KEDA', () => {
    expect(saslOf(rendered({ tokenFile: '/t' }))).toEqual({ MECHANISM: 'oauthbearer', TOKEN_FILE: '/t' });
    expect(() => rendered({ tokenFile: '/t' }, SCALED)).toThrow('KEDA cannot read');
    expect(() => rendered({})).toThrow('needs either');
  });
});
