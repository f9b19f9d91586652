// What a check of a table of many small files adds to the history, and how its cost grows with the files.
import { mkdirSync, readdirSync, renameSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { newProject } from './data.js';
import { driftline, median } from './measure.js';
import { verdict } from './table.js';

const ROWS_PER_FILE = 10;
const TARGET_BYTES = 50_000;

export function manyFiles(settings) {
  return async () => {
    const [few, all] = [await checks(settings, Math.ceil(settings.files / 10)), await checks(settings, settings.files)];
    const growth = (field) => (median(all.unchanged, field) / median(few.unchanged, field)).toFixed(1);
    return {
      title: `\`check\` of an unchanged table of ${settings.files.toLocaleString('en-US')} files`,
      lines: [
        {
          tool: 'Driftline',
          runs: all.unchanged,
          result: `${added(all.unchanged)}; ${growth('cpu')}× the CPU and ${growth('bytes')}× the memory of a tenth`,
          target: verdict('50 kB', most(all.unchanged) <= TARGET_BYTES),
        },
        { tool: 'a tenth of the files', runs: few.unchanged, result: added(few.unchanged) },
        { tool: 'three files more, one fewer', runs: all.changed, result: added(all.changed) },
        { tool: 'the first check', runs: all.first, result: added(all.first) },
      ],
    };
  };
}

const most = (runs) => Math.max(...runs.map((run) => run.added));
const added = (runs) => `at most ${Math.round(most(runs) / 1000)} kB`;

async function checks(settings, files) {
  const project = newProject(settings, ['orders']);
  const check = async (expected) => {
    const before = bytesIn(join(project, '.driftline'));
    const run = await driftline(settings, ['check'], project, expected);
    return { ...run, added: bytesIn(join(project, '.driftline')) - before };
  };
  mkdirSync(join(project, 'orders'));
  await writeFiles(project, 0, files);
  const first = [await check()];
  const unchanged = [];
  for (let round = 0; round < settings.repeats; round++)
    unchanged.push(await check({ added: 0, removed: 0, changed: 0 }));
  await writeFiles(project, files, files + 3);
  rmSync(fileOf(project, 0));
  return { first, unchanged, changed: [await check({ added: 3 * ROWS_PER_FILE, removed: ROWS_PER_FILE, changed: 0 })] };
}

const fileOf = (project, index) => join(project, 'orders', `part-${String(index).padStart(6, '0')}.parquet`);

async function writeFiles(project, from, to) {
  const db = await (await DuckDBInstance.create()).connect();
  const parts = join(project, 'parts');
  for (let start = from; start < to; start += 100) {
    const end = Math.min(to, start + 100);
    await db.run(`copy (select i as id, i % 97 as price, i // ${ROWS_PER_FILE} as file
      from range(${start * ROWS_PER_FILE}, ${end * ROWS_PER_FILE}) t(i)) to '${parts}' (format parquet, partition_by file)`);
    for (let index = start; index < end; index++)
      renameSync(join(parts, `file=${index}`, 'data_0.parquet'), fileOf(project, index));
    rmSync(parts, { recursive: true });
  }
  db.closeSync();
}

function bytesIn(folder) {
  if (!statSync(folder, { throwIfNoEntry: false })) return 0;
  const entries = readdirSync(folder, { recursive: true }).map((path) => statSync(join(folder, path)));
  return entries.reduce((sum, entry) => sum + (entry.isFile() ? entry.size : 0), 0);
}
