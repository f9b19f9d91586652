import { readFileSync } from 'node:fs';
import { createSecureContext, type SecureContextOptions } from 'node:tls';
import type { Mechanism, SASLOptions } from 'kafkajs';
import { z } from 'zod';
import { codeOf, DriftlineError, namesThisMachine } from '#model';
import { oauthBearer } from './oauth-bearer.js';
import { ClientCredentials, tokenFile, type TokenSource } from './tokens.js';

export interface KafkaSettings {
  brokers: string[];
  /** Goes before the name of each topic and group. */
  prefix: string;
  partitions: number;
  /** Undefined leaves it to the brokers. */
  replication: number | undefined;
  tls: SecureContextOptions | undefined;
  sasl: SASLOptions | Mechanism | undefined;
}

const count = z
  .string()
  .regex(/^[1-9]\d{0,3}$/, 'must be a whole number from 1 to 9999')
  .transform(Number);

/** Each `DRIFTLINE_KAFKA_*` variable, by the rest of its name. */
const Variables = z.object({
  PREFIX: z
    .string()
    .regex(/^[\w.-]{1,200}$/, 'must be at most 200 letters, digits, dots, hyphens and underscores')
    .default(''),
  PARTITIONS: count.default(12),
  REPLICATION: count.optional(),
  TLS: z.stringbool('must be true or false').optional(),
  TLS_CA_FILE: z.string().optional(),
  TLS_CERT_FILE: z.string().optional(),
  TLS_KEY_FILE: z.string().optional(),
  SASL_MECHANISM: z
    .string()
    .toLowerCase()
    .pipe(
      z.enum(
        ['plain', 'scram-sha-256', 'scram-sha-512', 'oauthbearer'],
        'must be plain, scram-sha-256, scram-sha-512 or oauthbearer',
      ),
    )
    .optional(),
  SASL_USERNAME: z.string().optional(),
  SASL_PASSWORD: z.string().optional(),
  SASL_TOKEN_URL: z
    .url('must be a URL')
    .transform((text) => new URL(text))
    .refine(
      (url) => url.protocol === 'https:' || (url.protocol === 'http:' && namesThisMachine(url)),
      'must begin with https://, as it is sent the secret',
    )
    .optional(),
  SASL_SCOPE: z.string().optional(),
  SASL_TOKEN_FILE: z.string().optional(),
  SASL_EXTENSIONS: z
    .string()
    .transform((text) => text.split(',').map((pair) => pair.trim()))
    // RFC 7628, section 3.1.
    .refine(
      (pairs) => pairs.every((pair) => /^(?!auth=)[A-Za-z]+=[ -~]+$/.test(pair)),
      'must list name=value pairs, such as logicalCluster=lkc-1,identityPoolId=pool-1',
    )
    .optional(),
});
type Variables = z.infer<typeof Variables>;

const STEM = 'DRIFTLINE_KAFKA_';

/** An empty variable counts as not set. No error repeats a value, as any of them may be a misplaced secret. */
export function kafkaSettingsOf(brokers: readonly string[], env: NodeJS.ProcessEnv): KafkaSettings {
  if (!brokers.every(isBroker))
    throw invalid('BROKERS', 'must list host:port pairs, such as kafka-1:9092,kafka-2:9092');
  const parsed = Variables.safeParse(
    Object.fromEntries(Object.keys(Variables.shape).map((name) => [name, env[STEM + name] || undefined])),
  );
  if (!parsed.success) throw invalid(String(parsed.error.issues[0]!.path[0]), parsed.error.issues[0]!.message);
  const { PREFIX: prefix, PARTITIONS: partitions, REPLICATION: replication } = parsed.data;
  return { brokers: [...brokers], prefix, partitions, replication, tls: tlsOf(parsed.data), sasl: saslOf(parsed.data) };
}

function isBroker(address: string): boolean {
  const port = Number(/^[\w.-]+:(\d+)$/.exec(address)?.[1]);
  return port >= 1 && port <= 65_535;
}

function tlsOf(variables: Variables): KafkaSettings['tls'] {
  const hasFiles = Boolean(variables.TLS_CA_FILE ?? variables.TLS_CERT_FILE ?? variables.TLS_KEY_FILE);
  if (variables.TLS === false && hasFiles) throw invalid('TLS', 'is false, but a TLS file is set. Remove one of them');
  if (!variables.TLS && !hasFiles) return undefined;
  requireTogether(variables, ['TLS_CERT_FILE', 'TLS_KEY_FILE']);
  const [ca, cert, key] = (['TLS_CA_FILE', 'TLS_CERT_FILE', 'TLS_KEY_FILE'] as const).map((name) =>
    readPem(name, variables[name]),
  );
  try {
    createSecureContext({ cert, key });
  } catch (error) {
    throw invalid('TLS_KEY_FILE', `must hold the unencrypted key of ${STEM}TLS_CERT_FILE (${codeOf(error)})`);
  }
  return { ca, cert, key };
}

function readPem(name: string, file: string | undefined): string | undefined {
  if (file === undefined) return undefined;
  let content: string;
  try {
    content = readFileSync(file, 'utf8');
  } catch (error) {
    throw invalid(name, `must name a file that this user may read (${codeOf(error)})`);
  }
  if (!content.includes('-----BEGIN ')) throw invalid(name, 'must name a file in PEM format');
  return content;
}

function saslOf(variables: Variables): KafkaSettings['sasl'] {
  if (variables.SASL_MECHANISM === 'oauthbearer')
    return oauthBearer(tokensOf(variables), variables.SASL_EXTENSIONS ?? []);
  refuse(
    variables,
    ['SASL_TOKEN_URL', 'SASL_SCOPE', 'SASL_TOKEN_FILE', 'SASL_EXTENSIONS'],
    `needs ${STEM}SASL_MECHANISM=oauthbearer`,
  );
  requireTogether(variables, ['SASL_MECHANISM', 'SASL_USERNAME', 'SASL_PASSWORD']);
  const { SASL_MECHANISM: mechanism, SASL_USERNAME: username, SASL_PASSWORD: password } = variables;
  return mechanism && ({ mechanism, username, password } as SASLOptions);
}

function tokensOf(variables: Variables): TokenSource {
  const { SASL_TOKEN_URL: url, SASL_USERNAME: id, SASL_PASSWORD: secret, SASL_SCOPE: scope } = variables;
  const client = ['SASL_TOKEN_URL', 'SASL_USERNAME', 'SASL_PASSWORD'] as const;
  if (variables.SASL_TOKEN_FILE !== undefined) {
    refuse(variables, [...client, 'SASL_SCOPE'], `is of no use with ${STEM}SASL_TOKEN_FILE. Remove one of them`);
    return tokenFile(variables.SASL_TOKEN_FILE);
  }
  requireTogether(variables, client);
  if (url && id && secret) return new ClientCredentials({ url, id, secret, scope });
  throw invalid('SASL_TOKEN_URL', `or ${STEM}SASL_TOKEN_FILE must be set for oauthbearer`);
}

function refuse(variables: Variables, names: readonly (keyof Variables)[], fault: string): void {
  const given = names.find((name) => variables[name] !== undefined);
  if (given) throw invalid(given, fault);
}

function requireTogether(variables: Variables, names: readonly (keyof Variables)[]): void {
  const given = names.find((name) => variables[name] !== undefined);
  const missing = names.find((name) => variables[name] === undefined);
  if (given && missing) throw invalid(missing, `must be set too, since ${STEM}${given} is`);
}

function invalid(name: string, fault: string): DriftlineError {
  return new DriftlineError('invalid_config', `${STEM}${name} ${fault}.`);
}
