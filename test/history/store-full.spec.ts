import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { bin } from '../support/cli.js';
import { tempFolder } from '../support/folders.js';
import { describeIf } from '../support/needs.js';
import { newProject } from '../support/project.js';

const canMount = spawnSync('unshare', ['-Urm', 'mount', '-t', 'tmpfs', 'none', tempFolder()]).status === 0;

describeIf(canMount, 'user namespaces', 'a store on a disk of its own', () => {
  /** Runs a script with a copy of a store of three runs in `$STORE`, on a small disk that only it sees. */
  async function onSmallDisk(script: string) {
    const nodes = { orders: { table: 'orders.parquet' } };
    const retention = { rows: { maxRuns: 1, maxAge: '99999d' }, history: { maxAge: '99999d' } };
    const { folder, run } = await newProject('', { retention, pipelines: { shop: { nodes } } });
    for (const rows of [20000, 20001, 20002])
      await run({ orders: `select md5(i::varchar) as id from range(${rows}) t(i)` });
    const DISK = tempFolder();
    const shell = `mount -t tmpfs -o size=8m none "$DISK" && cp -a .driftline "$STORE" || exit
      driftline() { "$NODE" "$BIN" "$@" --store "$STORE" --json | tr -d '\n'; echo; }
      ${script}`;
    const env = { ...process.env, DISK, STORE: join(DISK, 'store'), NODE: process.execPath, BIN: bin };
    const { stdout } = spawnSync('unshare', ['-Urm', 'sh', '-c', shell], { cwd: folder, env, encoding: 'utf8' });
    return stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  }

  test('when it is full, a check says so, prune frees space, and checks go on', async () => {
    const [refused, pruned, checked] = await onSmallDisk(
      'cat /dev/zero > "$DISK/filler"; driftline check shop; driftline prune; driftline check shop',
    );
    expect(refused.error).toMatchObject({ code: 'store_full', message: expect.stringContaining('driftline prune') });
    expect(pruned).toMatchObject({ snapshots: 2, files: 2 });
    expect(checked).toMatchObject({ status: 'ok', nodes: [{ table: { status: 'identical' } }] });
  }, 60_000);

  test('a process that met a full disk commits again once there is room', async () => {
    const program = `
      const { connectHistory } = await import(${JSON.stringify(join(bin, '../../libs/history/src/index.js'))});
      const open = () => connectHistory({ store: process.env.STORE });
      const history = await open();
      const add = (name) => history.write((db) => db.query('insert into pipelines values (?, 0)', [name]));
      const full = await add('x'.repeat(9e6)).catch(({ code }) => code);
      await add('shop').catch(() => {});
      await add('later');
      await history.close();
      const names = await (await open()).read((db) => db.query('select name from pipelines order by 1'));
      console.log(JSON.stringify({ full, names }));`;
    const folder = tempFolder({ 'program.mjs': program });
    const [seen] = await onSmallDisk(`"$NODE" ${join(folder, 'program.mjs')}`);
    expect(seen).toEqual({ full: 'store_full', names: [{ name: 'later' }, { name: 'shop' }] });
  }, 60_000);

  test('when it is read-only, it can be read, and a write says why it fails', async () => {
    const [listed, ...refused] = await onSmallDisk(
      'mount -o remount,ro,bind "$DISK"; driftline runs shop; driftline check shop; driftline prune',
    );
    expect(listed.error).toBeUndefined();
    const error = { code: 'history_unavailable', message: expect.stringContaining('It is read-only') };
    expect(refused).toMatchObject([{ error }, { error }]);
  }, 60_000);
});
