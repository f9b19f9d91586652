// Plays a season: a pipeline over real data that is checked with no config after every run, and then broken in many
// ways. Build first. The last line of the output is the score, as JSON; score.js explains its figures.
//
// Usage: npm run bench:season -- NAME [--start TIME] [--runs N] [--only TEXT]... [--keep]
//   NAME     groceries, earthquakes, or the path of a season's file
//   --start  where the first run's period begins, in UTC: 2017-03-06 or 2018-02-02T12:00
//   --runs   how many runs to play
//   --only   plays just the trials with this text in their name
//   --keep   leaves the tables and the history on disk
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { replay } from './replay.js';
import { grade, total } from './score.js';

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    start: { type: 'string' },
    runs: { type: 'string' },
    only: { type: 'string', multiple: true, default: [''] },
    keep: { type: 'boolean' },
  },
});
const [name] = positionals;
if (!name) throw new Error('Name a season: groceries, earthquakes, or the path of a file.');
const { season } = await import(name.endsWith('.js') ? pathToFileURL(name).href : `./${name}.js`);

const startMs = Date.parse(`${flags.start ?? season.start}Z`);
if (Number.isNaN(startMs)) throw new Error(`--start takes a day or a time, such as ${season.start}.`);
const runs = Number(flags.runs ?? season.runs);
if (!Number.isInteger(runs) || runs < 4) throw new Error('--runs takes a whole number, 4 or more.');
const trials = season.trials.filter((trial) => flags.only.some((text) => trial.name.includes(text)));

const print = (line) => process.stdout.write(`${line}\n`);
const printFindings = (findings) =>
  findings.forEach(({ severity, node, rule, message }) => print(`      ${severity} ${node} [${rule}] ${message}`));

const folder = mkdtempSync(join(tmpdir(), 'driftline-season-'));
try {
  const played = [];
  for await (const run of replay({ ...season, startMs, runs, trials }, folder)) {
    print(`${run.period} ${run.report.status}${run.unusual ? `, not scored: ${run.unusual}` : ''}`);
    printFindings(run.report.findings);
    const grades = run.attempts.map((attempt) => grade(attempt, run.report));
    for (const { trial, verdict, raised } of grades) {
      print(`  trial "${trial.name}": ${verdict}`);
      printFindings(raised);
    }
    played.push({ ...run, grades });
  }
  if (flags.keep) print(`The tables and the history are in ${folder}`);
  print(JSON.stringify(total(played)));
} finally {
  if (!flags.keep) rmSync(folder, { recursive: true, force: true });
}
