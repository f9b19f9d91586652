import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Engine, literal, sql } from '#engine';
import { bin, start } from '../support/cli.js';
import { tempFolder } from '../support/folders.js';
import { describeIf } from '../support/needs.js';

const cwd = tempFolder();
const KEYED = ['diff', 'left.parquet', 'right.parquet', '--key', 'id', '--json'];

// Enough rows for the hashes to leave memory, in an order that no comparison of bytes can use.
beforeAll(() =>
  Engine.with({}, async (engine) => {
    const ids = { left: sql`i`, right: sql`2_500_000 - i` };
    for (const [side, id] of Object.entries(ids)) {
      const file = literal(join(cwd, `${side}.parquet`));
      await engine.run(sql`copy (select ${id} as id, i // 1000 as n from range(2_500_000) t(i)) to ${file}`);
    }
  }),
);

test.each([
  ['SIGINT', 130],
  ['SIGTERM', 143],
] as const)('%s stops a diff that has written temporary files, and removes them', async (signal, exit) => {
  const TMPDIR = tempFolder();
  const child = start([...KEYED, '--memory-limit', '64MB'], { cwd, env: { TMPDIR } });
  const exited = once(child, 'exit');
  while (child.exitCode === null && readdirSync(TMPDIR, { recursive: true }).length < 2) await sleep(10);
  child.kill(signal);
  expect(await exited).toEqual([exit, null]);
  expect(readdirSync(TMPDIR)).toEqual([]);
});

const canMount = spawnSync('unshare', ['-Urm', 'mount', '-t', 'tmpfs', 'none', cwd]).status === 0;

describeIf(canMount, 'user namespaces', 'a full temporary disk', () => {
  /** Runs Node with 256 kB of temporary disk, in a mount that only it sees. What is left there goes to stderr. */
  function onSmallDisk(script: string) {
    const TMPDIR = tempFolder();
    const shell = 'mount -t tmpfs -o size=256k none "$TMPDIR" && "$@"; ls -A "$TMPDIR" >&2';
    const dist = JSON.stringify(join(bin, '../../libs'));
    const program = `
      const { Engine, sql } = await import(${dist} + '/engine/src/index.js');
      const { HashSlices } = await import(${dist} + '/engines/src/duckdb/shortcuts/hashes/hash-slices.js');
      await Engine.with({ memoryLimit: '32MB' }, async (engine) => { ${script} })
        .catch(({ code, message }) => console.log(code, message));`;
    const args = ['-Urm', 'sh', '-c', shell, 'sh', process.execPath, '--input-type=module', '-e', program];
    return { TMPDIR, ...spawnSync('unshare', args, { env: { ...process.env, TMPDIR }, encoding: 'utf8' }) };
  }

  test.each([
    ["DuckDB's spill", 'await engine.run(sql`create table t as select hash(i) from range(20_000_000) t(i)`)'],
    [
      'the hash slices',
      'const slices = new HashSlices(engine.scratchFolder, 2); for (let i = 0; i < 1e5; i++) slices.add([Uint32Array.of(i, 0)])',
    ],
  ])('names the folder and the remedy for %s, and leaves nothing', (_, script) => {
    const { TMPDIR, stdout, stderr } = onSmallDisk(script);
    expect(stdout).toContain(`out_of_memory The temporary folder ${TMPDIR} is full. Free space there, or set TMPDIR`);
    expect(stderr).toBe('');
  });
});
