// Driftline against other table diffs, as whole processes. Needs Linux, GNU time, and micromamba or --python.
import { cpus, totalmem } from 'node:os';
import { join, resolve } from 'node:path';
import { Command, Option } from 'commander';
import { append, huge, manyTables, startUp } from './diff/alone.js';
import { CASES, race } from './diff/cases.js';
import { manyFiles } from './diff/many-files.js';
import { PEERS } from './diff/peers.js';
import { remoteMerge } from './diff/remote.js';
import { print, printTable } from './diff/table.js';
import { dailyHistory, seasonHistory } from './history-size.js';
import { wide, wideGrowth } from './diff/wide.js';

const ALONE = {
  append,
  'start-up': startUp,
  'many-tables': manyTables,
  'many-files': manyFiles,
  'remote-merge': remoteMerge,
  wide,
  'wide-growth': wideGrowth,
  huge,
  history: dailyHistory,
  'history-season': seasonHistory,
};
const NAMES = [...Object.keys(CASES), ...Object.keys(ALONE)];

const options = new Command('npm run bench --')
  .option('--rows <count>', 'a multiple of 1,000', Number, 10_000_000)
  .option('--cache <folder>', 'for the peers and the data', join(import.meta.dirname, '../node_modules/.cache/bench'))
  .option('--data <folder>', 'for tables of this many rows; those that are missing are written')
  .addOption(new Option('--case <names...>', 'default: all but huge').choices(NAMES))
  .addOption(new Option('--peer <names...>', 'default: all').choices([...PEERS, 'none']))
  .option('--repeats <count>', 'runs of each', Number, 5)
  .option('--timeout <seconds>', 'for one run of a peer', Number, 120)
  .option('--memory-cap <GB>', 'for one run of a peer', Number, Math.floor((0.6 * totalmem()) / 1e9))
  .option('--tables <count>', 'for many-tables', Number, 500)
  .option('--files <count>', 'for many-files', Number, 5000)
  .option('--python <path>', 'a Python 3.14 to install the peers with')
  .option('--bin <path>', 'the command', join(import.meta.dirname, '../dist/bin/driftline.js'))
  .option('--prepare', 'install the peers and write the data, and measure nothing')
  .parse()
  .opts();
if (!(options.rows > 0) || options.rows % 1000 !== 0) throw new Error('--rows must be a multiple of 1,000.');
if (!(options.repeats >= 1)) throw new Error('--repeats must be 1 or more.');

const settings = {
  ...options,
  bin: resolve(options.bin),
  cache: resolve(options.cache),
  data: resolve(options.data ?? join(options.cache, `rows-${options.rows}`)),
  peers: (options.peer ?? PEERS).filter((peer) => peer !== 'none'),
};
const machine = `${cpus().length} x ${cpus()[0].model}, ${Math.round(totalmem() / 1e9)} GB, Node ${process.version}`;
print(`${machine}. ${options.rows.toLocaleString('en-US')} rows; medians.\n`);

// Each case writes what it needs, and returns the function that measures it.
const measurements = [];
for (const name of options.case ?? NAMES.filter((each) => each !== 'huge'))
  measurements.push(await (name in CASES ? race(CASES[name], settings) : ALONE[name](settings)));
if (!options.prepare) await printTable(measurements);
