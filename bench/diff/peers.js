import { execFileSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { note } from './table.js';

export const PEERS = ['duckdb', 'polars', 'pudl-diff', 'diffly', 'datacompy'];

// datacompy asks for an older Polars, which must not hold the others back.
const PACKAGES = {
  common: ['duckdb', 'polars', 'pyarrow', 'deltalake', 'catalystcoop-pudl-diff', 'diffly'],
  datacompy: ['datacompy', 'deltalake'],
  iceberg: ['pyiceberg[sql-sqlite]', 'pyarrow'],
};
const run = (program, args) => execFileSync(program, args, { stdio: ['ignore', 2, 2] });

export function peerCommand(settings, peer, sides) {
  const python = pythonWith(settings, peer === 'datacompy' ? peer : 'common');
  return [python, join(import.meta.dirname, 'peers.py'), peer, ...sides];
}

export function runPython(settings, script, args, packages = 'common') {
  run(pythonWith(settings, packages), [join(import.meta.dirname, script), ...args]);
}

/** `installed.txt` in each environment lists the versions that were measured. */
function pythonWith(settings, name) {
  const folder = join(settings.cache, name);
  const [python, installed] = [join(folder, 'bin/python'), join(folder, 'installed.txt')];
  if (existsSync(installed)) return python;
  note(`Installing ${PACKAGES[name].join(', ')} in ${folder}`);
  run(settings.python ?? condaPython(settings), ['-m', 'venv', folder]);
  run(python, ['-m', 'pip', 'install', '--quiet', '--only-binary', ':all:', ...PACKAGES[name]]);
  writeFileSync(installed, execFileSync(python, ['-m', 'pip', 'freeze']));
  return python;
}

/** pudl-diff needs Python 3.14. */
function condaPython({ cache }) {
  const folder = join(cache, 'python');
  const python = join(folder, 'bin/python');
  if (!existsSync(python)) run('micromamba', ['create', '-q', '-y', '-p', folder, '-c', 'conda-forge', 'python=3.14']);
  return python;
}
