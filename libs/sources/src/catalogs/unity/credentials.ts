import { z } from 'zod';
import { DriftlineError } from '#model';
import type { StoreCredentials } from '#storage';
import { CatalogError } from '../client.js';
import { Properties } from '../iceberg-rest/vended.js';
import type { UnityTable } from './unity-table.js';

const OWN_KEYS = 'To read it with keys of your own, set "storageCredentials" to "environment".';

const Text = z.string().nullish();

const Temporary = z.object({
  aws_temp_credentials: z.object({ access_key_id: Text, secret_access_key: Text, session_token: Text }).nullish(),
  external_location_settings: z
    .object({
      s3_compatible: z.object({ endpoint: Text, region: Text, path_style_access: z.boolean().nullish() }).nullish(),
    })
    .nullish(),
  azure_user_delegation_sas: z.object({ sas_token: Text }).nullish(),
  azure_aad: z.object({}).nullish(),
  gcp_oauth_token: z.object({ oauth_token: Text }).nullish(),
  expiration_time: z.number().nullish(),
});
type Temporary = z.infer<typeof Temporary>;

const Vended = z.object({
  'storage-credentials': z.array(
    z.object({ prefix: z.string(), config: Properties, 'expiration-time-ms': z.number().nullish() }),
  ),
});

/** New credentials to read the table's folder. A server that has the Delta API may refuse the other for its own tables. */
export async function tableCredentials(table: UnityTable, byDeltaApi: boolean): Promise<StoreCredentials | undefined> {
  const label = table.client.label(table.about);
  const given = await (byDeltaApi ? fromDeltaApi(table) : fromTableApi(table)).catch((error: unknown) => {
    if (!(error instanceof CatalogError && [400, 403].includes(error.status ?? 0))) throw error;
    const advice = `On Databricks, that needs EXTERNAL USE SCHEMA. ${OWN_KEYS}`;
    throw new DriftlineError(
      error.code,
      `No credentials were given for the files of ${label}. ${error.message} ${advice}`,
    );
  });
  const credentials = storeCredentials(given);
  if (credentials || !given.azure_aad) return credentials;
  const message = `The catalog gives a Microsoft Entra token for ${label}, and Driftline takes only a SAS. ${OWN_KEYS}`;
  throw new DriftlineError('unsupported_table', message);
}

function fromTableApi({ client, about, api, id }: UnityTable): Promise<Temporary> {
  const body = { table_id: id, operation: 'READ' };
  return client.json({ about, method: 'POST', path: `${api}/temporary-table-credentials`, body }, Temporary);
}

async function fromDeltaApi({ client, about, deltaPath, location }: UnityTable): Promise<Temporary> {
  const answer = await client.json({ about, path: `${deltaPath}/credentials`, query: { operation: 'READ' } }, Vended);
  const [nearest] = answer['storage-credentials']
    .filter(({ prefix }) => `${location}/`.startsWith(prefix))
    .toSorted((one, other) => other.prefix.length - one.prefix.length);
  const config = nearest?.config ?? {};
  const pathStyle = config['s3.path-style-access'];
  return {
    aws_temp_credentials: {
      access_key_id: config['s3.access-key-id'],
      secret_access_key: config['s3.secret-access-key'],
      session_token: config['s3.session-token'],
    },
    external_location_settings: {
      s3_compatible: {
        endpoint: config['s3.endpoint'],
        region: config['client.region'],
        path_style_access: pathStyle ? pathStyle === 'true' : undefined,
      },
    },
    azure_user_delegation_sas: { sas_token: config['azure.sas-token'] },
    gcp_oauth_token: { oauth_token: config['gcs.oauth-token'] },
    expiration_time: nearest?.['expiration-time-ms'],
  };
}

function storeCredentials(given: Temporary): StoreCredentials | undefined {
  const { aws_temp_credentials: aws, azure_user_delegation_sas: azure, gcp_oauth_token: gcp } = given;
  const expiresMs = given.expiration_time || undefined;
  if (azure?.sas_token) return { store: 'azure', sasToken: azure.sas_token, expiresMs };
  if (gcp?.oauth_token) return { store: 'gcs', token: gcp.oauth_token, expiresMs };
  if (!aws?.access_key_id || !aws.secret_access_key) return undefined;
  const server = given.external_location_settings?.s3_compatible;
  return {
    store: 's3',
    accessKeyId: aws.access_key_id,
    secretAccessKey: aws.secret_access_key,
    sessionToken: aws.session_token || undefined,
    endpoint: server?.endpoint ?? undefined,
    region: server?.region ?? undefined,
    pathStyle: server?.path_style_access ?? undefined,
    expiresMs,
  };
}
