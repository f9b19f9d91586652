import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { bin } from '../support/cli.js';
import { tempFolder } from '../support/folders.js';
import { projectRoot } from '../support/needs.js';
import { writeParquet } from '../support/parquet.js';

const node = (...args: string[]) => execFileSync(process.execPath, args, { cwd: projectRoot, encoding: 'utf8' });

test('no package that the bundle requires is an ES module with a default export', () => {
  const source = readFileSync(join(dirname(bin), 'every-command.cjs'), 'latin1');
  const names = [...new Set(Array.from(source.matchAll(/__toESM\(\s*require\(\s*"([^"]+)"/g), ([, name]) => name))];
  expect(names).toContain('kafkajs');
  const script = `${JSON.stringify(names)}
    .filter((name) => util.types.isModuleNamespaceObject(require(name)) && 'default' in require(name)).join()`;
  expect(node('--input-type=commonjs', '-p', script).trim()).toBe('');
});

test.each([['diff'], ['check']])('V8 takes the bytecode that was built for %s', (command) => {
  const script = `process.argv = [process.execPath, ${JSON.stringify(bin)}, '${command}', '--help'];
    const { script } = require(process.argv[1]);
    process.on('exit', () => console.log('rejected:', script.cachedDataRejected));`;
  expect(node('--input-type=commonjs', '-e', script)).toContain('rejected: false');
});

test('the command runs on a Node for which it has no bytecode', async () => {
  const folder = tempFolder();
  cpSync(dirname(bin), join(folder, 'dist/bin'), { recursive: true, filter: (path) => !path.endsWith('.bytecode') });
  cpSync(join(projectRoot, 'package.json'), join(folder, 'package.json'));
  symlinkSync(join(projectRoot, 'node_modules'), join(folder, 'node_modules'));
  const table = await writeParquet(join(folder, 'a.parquet'), 'from range(3)');
  const report = JSON.parse(node(join(folder, 'dist/bin/driftline.js'), 'diff', table, table, '--json'));
  expect(report.tables[0]).toMatchObject({ status: 'identical', rows: { unchanged: 3 } });
});
