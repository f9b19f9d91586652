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

const storyOf = (pipeline: string, day: string) => {
  const times = { started_at: `${day}T02:00:00Z`, completed_at: `${day}T02:00:01Z` };
  const nodes = [{ node_name: 't', status: 'success' }];
  const story = { pipeline_name: pipeline, run_id: day, ...times, nodes };
  return { [`stories/${pipeline}/${day}/run_02-00-00.json`]: JSON.stringify(story) };
};
const PROJECT = 'project: p\nconnections: {c: {type: local, base_path: .}}\nstory: {connection: c, path: stories}\n';
const SHOP = { 'project.yaml': PROJECT, ...storyOf('shop', '2026-12-01'), ...storyOf('shop', '2026-12-02') };

function readWithout(closed: string, files: Record<string, string>, given: string) {
  const folder = tempFolder(files);
  chmodSync(folder, 0o755);
  chmodSync(join(folder, closed), 0);
  const reading = unprivileged(() => readRuns(join(folder, given), defaultConfig()));
  return reading.finally(() => chmodSync(join(folder, closed), 0o755));
}

test.each([
  ['a day', 'stories/shop/2026-12-02', 'stories', SHOP],
  ['a later day than the named story', 'stories/shop/2026-12-02', 'stories/shop/2026-12-01/run_02-00-00.json', SHOP],
  ['a pipeline beside another', 'stories/shop', 'stories', { ...SHOP, ...storyOf('web', '2026-12-01') }],
  ["a project's only pipeline", 'stories/shop', '.', SHOP],
])('the folder of %s that cannot be listed is named', async (_, closed, given, files) => {
  await expect(readWithout(closed, files, given)).rejects.toMatchObject({
    code: 'invalid_run',
    message: expect.stringContaining(`${closed}: EACCES`),
  });
});

test('a folder beside the stories need not be listable', async () => {
  expect(await readWithout('private', { ...SHOP, 'private/notes.txt': '' }, '.')).toHaveLength(2);
});
