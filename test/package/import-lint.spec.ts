import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { tempFolder } from '../support/folders.js';
import { projectRoot } from '../support/needs.js';

const MEMBERS = {
  'libs/sources/src/formats/toy/index.ts': `export const isToy = (format: string) => format === 'toy';`,
  'libs/sources/src/sources.ts': `import './formats/toy/index.js';`,
  'libs/engines/src/steam/engine.ts': 'export {};',
  'node_modules/pg/index.js': '',
};

function lint(files: Record<string, string>, ...args: string[]) {
  const cwd = tempFolder({ ...MEMBERS, ...files });
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd, encoding: 'utf8' });
  return { status, lines: (stdout + stderr).split('\n') };
}

test('a test for the name of a format or an engine fails outside its folder', () => {
  const code = [
    `pin.format !== 'toy';`,
    `switch (engine) { case 'steam': }`,
    `['toy'].includes(format);`,
    `say('toy');`,
  ];
  const { status, lines } = lint({ 'libs/diff/src/a.ts': code.join('\n') }, join(projectRoot, '.lint-names.js'));
  expect(status).toBe(1);
  expect(lines.filter(Boolean).map((line) => line.split('. ')[0])).toEqual([
    'libs/diff/src/a.ts:1 tests for "toy"',
    'libs/diff/src/a.ts:2 tests for "steam"',
    'libs/diff/src/a.ts:3 tests for "toy"',
  ]);
});

test('an import of the folder or the driver of a format or an engine fails outside it', () => {
  const { status, lines } = lint(
    {
      'libs/sources/src/a.ts': `import './formats/toy/index.js';`,
      'libs/sources/src/formats/other/b.ts': `import '../toy/index.js';`,
      'libs/engines/src/c.ts': `import './steam/engine.js';`,
      'libs/diff/src/d.ts': `import 'pg';`,
    },
    join(projectRoot, 'node_modules/.bin/depcruise'),
    'libs',
    `--config=${join(projectRoot, '.dependency-cruiser.cjs')}`,
  );
  expect(status).toBe(4);
  expect(lines.flatMap((line) => /error (\S+: \S+)/.exec(line)?.[1] ?? []).sort()).toEqual([
    'driver-outside-its-folder: libs/diff/src/d.ts',
    'engine-outside-its-folder: libs/engines/src/c.ts',
    'format-outside-its-folder: libs/sources/src/a.ts',
    'format-outside-its-folder: libs/sources/src/formats/other/b.ts',
  ]);
});
