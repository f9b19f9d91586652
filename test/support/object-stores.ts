import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BlobServiceClient } from '@azure/storage-blob';
import pLimit from 'p-limit';
import { joinLocation, listObjects, putObject, readObject } from '#storage';
import { tempFolder } from './folders.js';
import { describeIf } from './needs.js';

type Variables = Record<string, string | undefined>;

export interface TestStore {
  name: 'S3' | 'Azure' | 'GCS';
  /** The server's own address. */
  endpoint: string;
  /** For a child process. In this process it is in force throughout the suite. */
  env: Variables;
  /** The variables that send requests to another address, such as a proxy's. */
  envAt(endpoint: string): Variables;
  /** To lay over `env`: credentials that the server refuses. */
  deniedEnv: Variables;
  /** To lay over `env`: no credentials. */
  anonymousEnv: Variables;
  /** What must never be printed. */
  secrets: string[];
  /** A new, empty folder. The bucket `public` is readable by all; only it and `private` exist. */
  root(bucket?: string): string;
  /** Copies a local folder to `url`, by default a new root, and returns that. */
  upload(folder: string, url?: string): Promise<string>;
}

/** Runs a suite on each object store, or on `only` some, as started by `test/services/services`. */
export function describeStores(title: string, suite: (store: TestStore) => void, only?: TestStore['name'][]): void {
  const { TEST_S3_URL = '', TEST_AZURE_URL = '', TEST_GCS_URL = '' } = process.env;
  for (const server of [s3(TEST_S3_URL), azure(TEST_AZURE_URL), gcs(TEST_GCS_URL)]) {
    if (only && !only.includes(server.name)) continue;
    describeIf(server.endpoint, server.need, `${title}, on ${server.name}`, () => {
      const env = { ...isolated(), ...server.envAt(server.endpoint), DRIFTLINE_CACHE_DIR: tempFolder() };
      let restore = (): void => {};
      beforeAll(async () => {
        restore = setEnv(env);
        await server.prepare?.();
      });
      afterAll(() => restore());
      const root = (bucket = 'private'): string => `${server.urlOf(bucket)}/${randomUUID()}`;
      suite({ ...server, env, root, upload: (folder, url = root()) => upload(folder, url) });
    });
  }
}

/** Runs `work` with these variables set, or unset where undefined. */
export async function withEnv<T>(variables: Variables, work: () => Promise<T>): Promise<T> {
  const restore = setEnv(variables);
  try {
    return await work();
  } finally {
    restore();
  }
}

/** For a stand-in for S3 at `endpoint`: test credentials, and no other place to look for any. */
export function s3EnvAt(endpoint: string): Variables {
  return { ...isolated(), ...s3(endpoint).envAt(endpoint) };
}

interface Server extends Omit<TestStore, 'env' | 'root' | 'upload'> {
  need: string;
  urlOf(bucket: string): string;
  prepare?(): Promise<void>;
}

function s3(endpoint: string): Server {
  return {
    name: 'S3',
    need: 'SeaweedFS (TEST_S3_URL)',
    endpoint,
    urlOf: (bucket) => `s3://${bucket}`,
    envAt: (url) => ({
      AWS_ENDPOINT_URL: url,
      AWS_ACCESS_KEY_ID: 'driftline',
      AWS_SECRET_ACCESS_KEY: 'test-secret-key',
    }),
    deniedEnv: { AWS_ACCESS_KEY_ID: 'stranger', AWS_SECRET_ACCESS_KEY: 'stranger-secret-key' },
    anonymousEnv: { AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined },
    secrets: ['test-secret-key', 'stranger-secret-key'],
  };
}

export const AZURE_ACCOUNT_KEY = btoa('test-account-key');

function azure(endpoint: string): Server {
  const wrongKey = btoa('wrong-account-key');
  const connection = (url: string, key: string): string =>
    `DefaultEndpointsProtocol=http;AccountName=driftline;AccountKey=${key};BlobEndpoint=${url}/driftline`;
  return {
    name: 'Azure',
    need: 'Azurite (TEST_AZURE_URL)',
    endpoint,
    urlOf: (container) => `abfss://${container}@driftline.dfs.core.windows.net`,
    envAt: (url) => ({
      AZURE_STORAGE_CONNECTION_STRING: connection(url, AZURE_ACCOUNT_KEY),
      AZURE_STORAGE_ENDPOINT: `${url}/driftline`,
    }),
    deniedEnv: { AZURE_STORAGE_CONNECTION_STRING: connection(endpoint, wrongKey) },
    // Without the switch, DefaultAzureCredential would ask the cloud's metadata address.
    anonymousEnv: { AZURE_STORAGE_CONNECTION_STRING: undefined, AZURE_SKIP_SIGNATURE: 'true' },
    secrets: [AZURE_ACCOUNT_KEY, wrongKey],
    async prepare() {
      const service = BlobServiceClient.fromConnectionString(connection(endpoint, AZURE_ACCOUNT_KEY));
      await service.getContainerClient('private').createIfNotExists();
      await service.getContainerClient('public').createIfNotExists({ access: 'container' });
    },
  };
}

export const azureContainer = (store: TestStore) =>
  BlobServiceClient.fromConnectionString(store.env.AZURE_STORAGE_CONNECTION_STRING!).getContainerClient('private');

function gcs(endpoint: string): Server {
  const login = gcsLogin(endpoint, 'test');
  return {
    name: 'GCS',
    need: 'fake-gcs-server (TEST_GCS_URL)',
    endpoint,
    urlOf: (bucket) => `gs://${bucket}`,
    envAt: (url) => ({
      GOOGLE_STORAGE_ENDPOINT: url,
      GOOGLE_APPLICATION_CREDENTIALS: login,
      GOOGLE_SKIP_SIGNATURE: undefined,
    }),
    deniedEnv: { GOOGLE_APPLICATION_CREDENTIALS: gcsLogin(endpoint, 'stranger') },
    anonymousEnv: { GOOGLE_SKIP_SIGNATURE: 'true' },
    secrets: ['test-access-token', 'stranger-access-token'],
  };
}

/** A file of application default credentials, whose identity test/services/gcs-gate.js exchanges for a token. */
export function gcsLogin(endpoint: string, identity: string): string {
  const folder = tempFolder({ identity });
  const login = {
    type: 'external_account',
    audience: 'driftline',
    subject_token_type: 'urn:ietf:params:oauth:token-type:jwt',
    token_url: `${endpoint}/token`,
    credential_source: { file: join(folder, 'identity') },
  };
  writeFileSync(join(folder, 'login.json'), JSON.stringify(login));
  return join(folder, 'login.json');
}

/** None of this machine's cloud settings, and no way to a metadata address. */
function isolated(): Variables {
  const inherited = Object.keys(process.env).filter((name) =>
    /^(AWS_|AZURE_|GOOGLE_|STORAGE_EMULATOR_HOST$)|_PROXY$/i.test(name),
  );
  return {
    ...Object.fromEntries(inherited.map((name) => [name, undefined])),
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_CONFIG_FILE: '/dev/null',
    AWS_SHARED_CREDENTIALS_FILE: '/dev/null',
    AZURE_TOKEN_CREDENTIALS: 'EnvironmentCredential',
    GOOGLE_SKIP_SIGNATURE: 'true',
    METADATA_SERVER_DETECTION: 'none',
  };
}

function setEnv(variables: Variables): () => void {
  const before = Object.fromEntries(Object.keys(variables).map((name) => [name, process.env[name]]));
  for (const [name, value] of Object.entries(variables)) {
    if (value === undefined) delete process.env[name];
    else process.env[name] = value;
  }
  return () => void setEnv(before);
}

async function upload(folder: string, url: string): Promise<string> {
  await pLimit(16).map(await listObjects(folder), async ({ path, location }) =>
    putObject(joinLocation(url, path), await readObject(location)),
  );
  return url;
}
