import { kafkaSettingsOf } from './settings.js';

const settingsOf = (variables: Record<string, string>, brokers = ['kafka:9092']) =>
  kafkaSettingsOf(
    brokers,
    Object.fromEntries(Object.entries(variables).map(([name, value]) => [`DRIFTLINE_KAFKA_${name}`, value])),
  );

const OAUTH = { SASL_MECHANISM: 'OAUTHBEARER' };

test('empty variables give the defaults', () => {
  expect(settingsOf({ PREFIX: '', TLS: '' })).toEqual({ brokers: ['kafka:9092'], prefix: '', partitions: 12 });
});

test("TLS alone trusts the system's authorities", () => {
  expect(settingsOf({ TLS: 'true' }).tls).toEqual({});
});

test.each([
  [{ PARTITIONS: '0' }, 'PARTITIONS must be a whole number from 1 to 9999.'],
  [{ PREFIX: 'a b' }, 'PREFIX must be at most 200 letters, digits, dots, hyphens and underscores.'],
  [{ TLS: 'maybe' }, 'TLS must be true or false.'],
  [{ TLS: 'false', TLS_CA_FILE: 'ca.pem' }, 'TLS is false, but a TLS file is set. Remove one of them.'],
  [{ TLS_CA_FILE: 'absent.pem' }, 'TLS_CA_FILE must name a file that this user may read (ENOENT).'],
  [{ TLS_CA_FILE: 'package.json' }, 'TLS_CA_FILE must name a file in PEM format.'],
  [{ TLS_CERT_FILE: 'cert.pem' }, 'TLS_KEY_FILE must be set too, since DRIFTLINE_KAFKA_TLS_CERT_FILE is.'],
  [{ SASL_MECHANISM: 'secret' }, 'SASL_MECHANISM must be plain, scram-sha-256, scram-sha-512 or oauthbearer.'],
  [{ SASL_SCOPE: 'kafka' }, 'SASL_SCOPE needs DRIFTLINE_KAFKA_SASL_MECHANISM=oauthbearer.'],
  [OAUTH, 'SASL_TOKEN_URL or DRIFTLINE_KAFKA_SASL_TOKEN_FILE must be set for oauthbearer.'],
  [{ ...OAUTH, SASL_TOKEN_URL: 'secret' }, 'SASL_TOKEN_URL must be a URL.'],
  [
    { ...OAUTH, SASL_TOKEN_URL: 'http://id.example' },
    'SASL_TOKEN_URL must begin with https://, as it is sent the secret.',
  ],
  [
    { ...OAUTH, SASL_TOKEN_URL: 'https://id.example' },
    'SASL_USERNAME must be set too, since DRIFTLINE_KAFKA_SASL_TOKEN_URL is.',
  ],
  [
    { ...OAUTH, SASL_TOKEN_FILE: 'token', SASL_PASSWORD: 'secret' },
    'SASL_PASSWORD is of no use with DRIFTLINE_KAFKA_SASL_TOKEN_FILE. Remove one of them.',
  ],
  [
    { ...OAUTH, SASL_EXTENSIONS: 'extension_logicalCluster=a' },
    'SASL_EXTENSIONS must list name=value pairs, such as logicalCluster=lkc-1,identityPoolId=pool-1.',
  ],
  [{ SASL_PASSWORD: 'secret' }, 'SASL_MECHANISM must be set too, since DRIFTLINE_KAFKA_SASL_PASSWORD is.'],
])('refuses %j', (variables, message) => {
  expect(() => settingsOf(variables)).toThrow(new Error(`DRIFTLINE_KAFKA_${message}`));
});

test.each(['kafka', 'kafka:0', 'kafka:70000', 'ssl://kafka:9092'])('refuses the broker %s', (broker) => {
  expect(() => settingsOf({}, [broker])).toThrow('DRIFTLINE_KAFKA_BROKERS must list host:port pairs');
});
