// A Delta MERGE on S3, with a text key: how much of the table a diff fetches.
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { byteRelay } from '../../test/support/byte-relay.js';
import { textKeyedTable } from './data.js';
import { driftline } from './measure.js';
import { note, verdict } from './table.js';

/** Those of the S3 server in test/services. */
const CREDENTIALS = { accessKeyId: 'driftline', secretAccessKey: 'test-secret-key' };
const BUCKET = 'private';
const KEYS = { id: 'Driftline, a key in order', token: 'a random key of 32 characters' };

export async function remoteMerge(settings) {
  const title = 'Delta MERGE of 1% of the files on S3, text key';
  const endpoint = process.env.TEST_S3_URL;
  if (!endpoint) {
    note(`"${title}" is left out: it needs the test servers, and their TEST_S3_URL.`);
    return () => ({ title, lines: [] });
  }
  const folder = await textKeyedTable(settings);
  return async () => {
    const url = await upload(folder, endpoint, `bench/text-keyed-${settings.rows}`);
    const relay = await byteRelay(endpoint);
    const lines = [];
    for (const [key, tool] of Object.entries(KEYS)) {
      const cache = mkdtempSync(join(tmpdir(), 'driftline-bench-'));
      const env = {
        AWS_ENDPOINT_URL: relay.via(endpoint),
        AWS_ACCESS_KEY_ID: CREDENTIALS.accessKeyId,
        AWS_SECRET_ACCESS_KEY: CREDENTIALS.secretAccessKey,
        AWS_REGION: 'us-east-1',
        DRIFTLINE_CACHE_DIR: cache,
      };
      const args = ['diff', `${url}@v99`, `${url}@v100`, '--key', key];
      const expected = { added: 0, removed: 0, changed: settings.rows / 1000 };
      const run = await driftline({ ...settings, env }, args, settings.data, expected).finally(() =>
        rmSync(cache, { recursive: true }),
      );
      const share = relay.take() / JSON.parse(run.stdout).tables[0].right.bytes;
      const result = `${(100 * share).toFixed(1)}% of the bytes`;
      lines.push({ tool, runs: [run], result, target: verdict('under 10%', share < 0.1) });
    }
    relay.close();
    return { title, lines };
  };
}

async function upload(folder, endpoint, prefix) {
  const client = new S3Client({ endpoint, credentials: CREDENTIALS, region: 'us-east-1', forcePathStyle: true });
  const paths = readdirSync(folder, { recursive: true, encoding: 'utf8' });
  for (const path of paths.filter((name) => /\.(parquet|json)$/.test(name))) {
    const Body = readFileSync(join(folder, path));
    await client.send(new PutObjectCommand({ Bucket: BUCKET, Key: `${prefix}/${path}`, Body }));
  }
  client.destroy();
  return `s3://${BUCKET}/${prefix}`;
}
