import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { defaultConfig } from '#config';
import { readRuns } from '#ingest';
import { tempFolder } from '../support/folders.js';

const NOBODY = 65_534;
const EVENT = JSON.stringify({ eventTime: '2026-12-01T02:00:00Z', run: { runId: 'r' }, job: { name: 'shop' } });

/** No mode stops root. */
async function unprivileged<T>(work: () => Promise<T>) {
  if (process.geteuid?.() !== 0) return work();
  process.seteuid!(NOBODY);
  return work().finally(() => process.seteuid!(0));
}

test.each([
  ['an Odibi story', 'shop/2026-12-01/run_02-00-00.json', {}],
  ['an Odibi project', 'project.yaml', {}],
  ['OpenLineage events beside others', 'later.jsonl', { 'earlier.jsonl': EVENT }],
])('%s that cannot be read is named, with the cause', async (_, path, others) => {
  const folder = tempFolder({ [path]: '{}', ...others });
  chmodSync(folder, 0o755);
  chmodSync(join(folder, path), 0);
  for (const given of [folder, join(folder, path)]) {
    await expect(unprivileged(() => readRuns(given, defaultConfig()))).rejects.toMatchObject({
      code: 'invalid_run',
      message: expect.stringContaining(`Cannot read ${join(folder, path)}: EACCES`),
    });
  }
});
