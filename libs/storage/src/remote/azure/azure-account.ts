import {
  AnonymousCredential,
  BlobServiceClient,
  type newPipeline,
  StorageSharedKeyCredential,
} from '@azure/storage-blob';
import { DriftlineError } from '#model';
import { grantedFor, type Opening } from '../bucket.js';
import { isSwitchedOn } from '../settings.js';

export interface Account {
  /** Of the blob service. It may hold a SAS token. */
  url: string;
  credential: Parameters<typeof newPipeline>[0];
  anonymous: boolean;
}

// A Delta log can name any host, and must not be able to have a token sent there.
const AZURE_HOST =
  /^([a-z0-9-]+)\.(?:dfs|blob)\.(core\.(?:windows\.net|chinacloudapi\.cn|usgovcloudapi\.net)|fabric\.microsoft\.com)$/;

/** Where the storage account at `host` is reached, and as whom. Settings that name another account are passed over. */
export async function findAccount(opening: Opening, host: string | undefined): Promise<Account> {
  const { origin } = opening;
  const { env } = process;
  const connection = parseConnectionString();
  const configured = env.AZURE_STORAGE_ACCOUNT_NAME || env.AZURE_STORAGE_ACCOUNT;
  const [, name, suffix = 'core.windows.net'] = host
    ? (AZURE_HOST.exec(host.toLowerCase()) ?? [])
    : ['', configured || connection?.accountName];
  if (!name) {
    const advice =
      'Write abfss://container@account.dfs.core.windows.net/path, or az://container/path with AZURE_STORAGE_ACCOUNT_NAME set.';
    throw new DriftlineError('invalid_location', `${origin} names no Azure storage account. ${advice}`);
  }
  const own = !configured || configured === name ? env : {};
  const connected = connection?.accountName === name ? connection : undefined;
  const url = connected?.url ?? (own.AZURE_STORAGE_ENDPOINT || `https://${name}.blob.${suffix}`);
  const anonymous = { url: url.replace(/\?.*/, ''), credential: new AnonymousCredential(), anonymous: true };
  const withToken = (token: string, at = anonymous.url): Account => ({
    ...anonymous,
    url: `${at}?${token.replace(/^\?/, '')}`,
    anonymous: false,
  });
  const granted = grantedFor('azure', opening);
  if (granted) return withToken(granted.sasToken, granted.endpoint);
  if (isSwitchedOn('AZURE_SKIP_SIGNATURE')) return anonymous;
  if (connected) return { url, credential: connected.credential, anonymous: false };

  const key = own.AZURE_STORAGE_ACCOUNT_KEY || own.AZURE_STORAGE_KEY;
  if (key) return { url, credential: new StorageSharedKeyCredential(name, key), anonymous: false };
  if (own.AZURE_STORAGE_SAS_TOKEN) return withToken(own.AZURE_STORAGE_SAS_TOKEN);

  const { AggregateAuthenticationError, DefaultAzureCredential } = await import('@azure/identity');
  const credential = new DefaultAzureCredential();
  try {
    await credential.getToken('https://storage.azure.com/.default');
    return { url, credential, anonymous: false };
  } catch (error) {
    // The chain throws this only when none of its sources is set up.
    if (error instanceof AggregateAuthenticationError) return anonymous;
    throw error;
  }
}

function parseConnectionString(): BlobServiceClient | undefined {
  const text = process.env.AZURE_STORAGE_CONNECTION_STRING;
  try {
    return text ? BlobServiceClient.fromConnectionString(text) : undefined;
  } catch {
    const advice = 'Copy it again from the storage account.';
    throw new DriftlineError('access_denied', `AZURE_STORAGE_CONNECTION_STRING is not a connection string. ${advice}`);
  }
}
