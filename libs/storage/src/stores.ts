import type { OpenBucket } from './remote/bucket.js';

export interface ObjectStore {
  /** The first is the one that messages name. */
  schemes: string[];
  /** What may stand between `://` and the path. */
  authority: RegExp;
  form: string;
  /** Where its credentials are set, for advice. */
  login: string;
  /** Loads its client. */
  load(): Promise<{ open: OpenBucket }>;
}

const BUCKET = /^[\w.-]+$/;

export const STORES: readonly ObjectStore[] = [
  {
    schemes: ['s3'],
    authority: BUCKET,
    form: 's3://bucket/path',
    login: 'the AWS_ variables and the profile',
    load: () => import('./remote/s3/s3.js'),
  },
  {
    schemes: ['abfss', 'abfs', 'wasbs', 'wasb', 'az'],
    authority: /^(?:[\w$-]+@[a-z0-9-]+(?:\.[a-z0-9-]+)+|[\w$-]+)$/i,
    form: 'abfss://container@account.dfs.core.windows.net/path',
    login: 'the AZURE_ variables',
    load: () => import('./remote/azure/azure.js'),
  },
  {
    schemes: ['gs'],
    authority: BUCKET,
    form: 'gs://bucket/path',
    login: 'GOOGLE_APPLICATION_CREDENTIALS',
    load: () => import('./remote/gcs/gcs.js'),
  },
];
