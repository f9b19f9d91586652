import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { bin } from '../support/cli.js';
import { tempFolder } from '../support/folders.js';
import { describeIf, projectRoot } from '../support/needs.js';
import { s3EnvAt } from '../support/object-stores.js';
import { writeParquet } from '../support/parquet.js';
import { orders } from '../support/project.js';

const recipe = /```yaml\n(.*?)```/s.exec(readFileSync(join(projectRoot, 'docs/ci.md'), 'utf8'))![1]!;
const steps: { id?: string; if?: string; run?: string; uses?: string }[] = parse(recipe).jobs.build.steps;
const stepOf = (id: string) => steps.find((step) => step.id === id)!;

test('the recipe uses no cache or artifact, and checks and saves only what it has restored', () => {
  expect(steps.filter(({ uses }) => /cache|artifact/.test(uses ?? ''))).toEqual([]);
  for (const id of ['check', 'save']) expect(stepOf(id).if).toContain("&& steps.restore.outcome == 'success'");
});

const endpoint = process.env.TEST_S3_URL ?? '';

describeIf(endpoint && spawnSync('aws', ['--version']).status === 0, 'S3 and the AWS CLI', 'the recipe', () => {
  const prefix = randomUUID();
  let runs = 0;

  /** The exit codes of one job's steps, on a fresh machine. */
  async function job(rows: number, inputs: Record<string, string> = {}) {
    const run = { pipeline: 'shop', id: String(++runs), nodes: [{ name: 'orders', table: 'orders.parquet' }] };
    const cwd = tempFolder({ 'run.json': JSON.stringify(run) });
    await writeParquet(join(cwd, 'orders.parquet'), orders(rows));
    const env = {
      ...process.env,
      ...s3EnvAt(endpoint),
      BUCKET: 'private',
      DRIFTLINE_SNAPSHOT_URL: `s3://private/${prefix}/snapshots`,
      DRIFTLINE_CACHE_DIR: tempFolder(),
      NODE: process.execPath,
      BIN: bin,
      ...inputs,
    };
    const exitOf = (id: string) => {
      const script = stepOf(id)
        .run!.replace('--run .', '--run run.json')
        .replaceAll(/(?<!\.)driftline\//g, `${prefix}/`);
      return spawnSync('bash', ['-ec', `driftline() { "$NODE" "$BIN" "$@"; }\n${script}`], { cwd, env }).status;
    };
    return exitOf('restore') === 0 ? { check: exitOf('check'), saved: exitOf('save') === 0 } : 'not restored';
  }

  test('keeps its history from job to job, never replaces it with an empty one, and accepts a run', async () => {
    expect(await job(1000)).toBe('not restored');
    expect(await job(1000, { FIRST: 'true' })).toEqual({ check: 0, saved: true });
    expect(await job(10, { FIRST: 'true' })).toEqual({ check: 0, saved: false });
    expect(await job(10)).toEqual({ check: 1, saved: true });
    expect(await job(10, { ACCEPT: 'shop/latest' })).toEqual({ check: 0, saved: true });
    expect(await job(10)).toEqual({ check: 0, saved: true });
  }, 180_000);
});
