// `check` of a table of many columns, whose cost is in planning queries more than in reading rows.
import { join } from 'node:path';
import { cached, COLUMNS, newProject, place, writeParquet } from './data.js';
import { driftline, inTurns, median } from './measure.js';
import { verdict } from './table.js';

const USUAL = { columns: 300, rows: 5000 };

/** A node's second and third check. In each, a third of the columns are edited in a tenth of the rows. */
export async function wide(settings) {
  const checks = await checksOf(settings, USUAL);
  return async () => {
    const [rounds] = await inTurns(settings.repeats, [checks]);
    const [first, second, third] = [0, 1, 2].map((index) => rounds.map((runs) => runs[index]));
    return {
      title: '`check` of 300 columns × 5,000 rows, 100 changed',
      lines: [
        { tool: 'Driftline', runs: second, target: verdict('3 CPU s', median(second, 'cpu') <= 3) },
        { tool: 'the third check', runs: third },
        { tool: 'the first check', runs: first },
      ],
    };
  };
}

/** The second check at ten times the columns, and at ten times the rows. Run once, as it is long. */
export async function wideGrowth(settings) {
  const sizes = [USUAL, { ...USUAL, columns: 10 * USUAL.columns }, { ...USUAL, rows: 10 * USUAL.rows }];
  const tasks = [];
  for (const size of sizes) tasks.push(await checksOf(settings, size, 2));
  return async () => {
    const [usual, ...larger] = (await inTurns(1, tasks)).map(([runs]) => runs[1]);
    const lines = larger.map((run, index) => {
      const [time, memory] = [run.cpu / usual.cpu, run.bytes / usual.bytes];
      return {
        tool: `Ten times the ${['columns', 'rows'][index]}`,
        runs: [run],
        result: `${time.toFixed(1)}× the CPU, ${memory.toFixed(1)}× the memory`,
        target: verdict('10×', Math.max(time, memory) <= 10),
      };
    });
    return { title: '`check` of a wide table', lines: [...lines, { tool: 'the usual size', runs: [usual] }] };
  };
}

async function checksOf(settings, size, count = 3) {
  const versions = [];
  for (let version = 0; version < count; version++) versions.push(await wideTable(settings, size, version));
  return async () => {
    const project = newProject(settings, ['wide.parquet']);
    const runs = [];
    for (const file of versions) {
      place(file, join(project, 'wide.parquet'));
      const expected = runs.length > 0 && { added: 0, removed: 0, changed: size.rows / 10 };
      runs.push(await driftline(settings, ['check'], project, expected));
    }
    return runs;
  };
}

/** Most are edits that a check explains. The other columns gain 1. */
const EDITS = {
  status: 'upper(#)',
  country: 'lower(#)',
  token: 'md5(#)',
  score: '# * 100',
  discount: '# / 100',
  created_at: '# - interval 1 hour',
  gift: 'not #',
};

/** The columns of the other cases' tables, over and over. Each `version` edits another tenth of the rows. */
function wideTable({ cache }, { columns, rows }, version) {
  const kinds = Object.keys(COLUMNS);
  const values = Array.from({ length: columns - 1 }, (_, index) => {
    const kind = kinds[index % kinds.length];
    const value = `(${COLUMNS[kind].replaceAll(/\bid\b/g, `(id + ${index * rows})`)})`;
    const edited = (EDITS[kind] ?? '# + 1').replace('#', value);
    return `${index % 3 === 0 ? `if(id % 10 < ${version}, ${edited}, ${value})` : value} as ${kind}_${index}`;
  });
  const path = join(cache, 'wide', `${columns}-by-${rows}-${version}.parquet`);
  return cached(path, (draft) => writeParquet(draft, `select id, ${values.join(', ')} from range(${rows}) ids(id)`));
}
