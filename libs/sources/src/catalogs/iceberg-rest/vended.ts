import { z } from 'zod';
import { DriftlineError } from '#model';
import type { StoreCredentials } from '#storage';

/** Some servers write a number, a boolean or null where the protocol has text. */
export const Properties = z
  .record(z.string(), z.union([z.string(), z.number(), z.boolean()]).nullable())
  .nullish()
  .transform((given): Record<string, string | undefined> =>
    Object.fromEntries(Object.entries(given ?? {}).flatMap(([key, one]) => (one === null ? [] : [[key, String(one)]]))),
  );
export type Properties = z.infer<typeof Properties>;

/** The two places where an answer holds credentials. */
export const Vended = z.object({
  config: Properties,
  'storage-credentials': z
    .array(z.object({ prefix: z.string(), config: Properties }))
    .nullish()
    .transform((given) => given ?? []),
});

/** Iceberg's own server gives these as prefixes. */
const STORE_NAMES = new Map([
  ['gcp', 'gs'],
  ['adls', 'abfs'],
]);

const plain = (location: string): string => location.replace(/^s3[an]:/, 's3:');
const asFolder = (location: string): string => plain(location).replace(/\/?$/, '/');

export const isWithin = (location: string, folder: string): boolean => plain(location).startsWith(asFolder(folder));

/** Those of the longest prefix that the folder has, or else of the table's `config`. Undefined where there are none. */
export function credentialsFor(
  vended: z.infer<typeof Vended>,
  folder: string,
  table: string,
): StoreCredentials | undefined {
  const [nearest] = vended['storage-credentials']
    .filter(({ prefix }) => asFolder(folder).startsWith(STORE_NAMES.get(prefix) ?? plain(prefix)))
    .toSorted((one, other) => other.prefix.length - one.prefix.length);
  // Keys of one set are never mixed with the token or the expiry of the other.
  const general = Object.entries(vended.config).filter(([key]) => !nearest || !/token|access-key/.test(key));
  const properties = { ...Object.fromEntries(general), ...nearest?.config };
  if (/^s3[an]?:/.test(folder)) return forS3(properties, table);
  return folder.startsWith('gs:') ? forGcs(properties) : forAzure(properties, folder);
}

function forS3(properties: Properties, table: string): StoreCredentials | undefined {
  const { 's3.access-key-id': accessKeyId, 's3.secret-access-key': secretAccessKey } = properties;
  if (accessKeyId && secretAccessKey) {
    const pathStyle = properties['s3.path-style-access'];
    return {
      store: 's3',
      accessKeyId,
      secretAccessKey,
      sessionToken: properties['s3.session-token'],
      region: properties['client.region'] ?? properties['s3.region'],
      endpoint: properties['s3.endpoint'],
      pathStyle: pathStyle === undefined ? undefined : pathStyle === 'true',
      expiresMs: timeOf(properties['s3.session-token-expires-at-ms']),
    };
  }
  if (properties['s3.remote-signing-enabled'] !== 'true') return undefined;
  throw new DriftlineError(
    'unsupported_table',
    `The catalog offers only remote signing for ${table}, which Driftline does not do. Have it vend credentials, ` +
      'or set its "storageCredentials" to "environment" and give Driftline keys of its own.',
  );
}

function forGcs(properties: Properties): StoreCredentials | undefined {
  const { 'gcs.oauth2.token': token, 'gcs.service.host': endpoint } = properties;
  if (!token) return undefined;
  return { store: 'gcs', token, endpoint, expiresMs: timeOf(properties['gcs.oauth2.token-expires-at']) };
}

/** The keys end in the account's host or, since Iceberg 1.7, in its name alone. */
function forAzure(properties: Properties, folder: string): StoreCredentials | undefined {
  const [, host = '', account = ''] = /^[^/]+\/\/[^/@]+@(([^./]+)[^/]*)/.exec(folder) ?? [];
  const of = (key: string): string | undefined =>
    properties[`${key}.${host}`] ?? properties[`${key}.${account}`] ?? properties[key];
  const sasToken = of('adls.sas-token');
  return sasToken ? { store: 'azure', sasToken, expiresMs: timeOf(of('adls.sas-token-expires-at-ms')) } : undefined;
}

const timeOf = (text: string | undefined): number | undefined => Number(text) || undefined;
