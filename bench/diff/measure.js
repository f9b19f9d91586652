import { deepStrictEqual } from 'node:assert';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { text } from 'node:stream/consumers';

// With NODE_EXTRA_CA_CERTS, Node parses every certificate before it runs any script. That is no cost of the diff.
const environment = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !name.startsWith('DRIFTLINE_') && name !== 'NODE_EXTRA_CA_CERTS'),
);

/** One whole process: seconds of `wall` and `cpu`, and peak `bytes`. One that passes a limit has only `stopped`. */
export async function measure(command, { cwd, env, exits = [0], timeout = Infinity, memoryCap = Infinity } = {}) {
  const started = performance.now();
  const child = spawn('time', ['-f', '\n%U %S %M', ...command], { cwd, env: { ...environment, ...env } });
  const elapsed = () => (performance.now() - started) / 1000;
  let stopped;
  const enforce = async () => {
    const pid = Number(await readFile(`/proc/${child.pid}/task/${child.pid}/children`, 'utf8'));
    const kibibytes = /VmRSS:\s*(\d+)/.exec(await readFile(`/proc/${pid}/status`, 'utf8'))[1];
    if (elapsed() > timeout) stopped = `stopped at ${timeout} s`;
    if (kibibytes * 1024 > memoryCap * 1e9) stopped = `stopped at ${memoryCap} GB`;
    if (stopped) process.kill(pid, 'SIGKILL');
  };
  // The process may end between two reads.
  const watch = setInterval(() => void enforce().catch(() => undefined), 200);
  const ended = Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
  const [stdout, stderr, [exit]] = await ended.finally(() => clearInterval(watch));
  const wall = elapsed();
  if (stopped) return { stopped };
  if (!exits.includes(exit)) throw new Error(`${command.join(' ')} exited with ${exit}:\n${stderr}`);
  const [user, system, kibibytes] = stderr.trim().split('\n').at(-1).split(' ').map(Number);
  return { wall, cpu: user + system, bytes: kibibytes * 1024, stdout };
}

/** Runs Driftline, and fails unless every table of its report has the `expected` counts. */
export async function driftline({ bin, env }, args, cwd, expected) {
  const run = await measure([process.execPath, bin, ...args, '--json'], { cwd, env, exits: [0, 1] });
  const report = JSON.parse(run.stdout);
  if (expected)
    for (const table of report.tables ?? report.nodes.map((node) => node.table))
      requireCounts('Driftline', table.rows, expected);
  return run;
}

export function requireCounts(tool, counts, expected) {
  const found = { added: counts?.added, removed: counts?.removed, changed: counts?.changed };
  deepStrictEqual(found, expected, `${tool} counted ${JSON.stringify(found)}, not ${JSON.stringify(expected)}.`);
}

export function median(runs, field) {
  const sorted = runs.map((run) => run[field]).sort((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** The runs of each task, taken in turns so that a change in the machine's load falls on all alike. */
export async function inTurns(repeats, tasks) {
  const runs = tasks.map(() => []);
  for (let round = 0; round < repeats; round++)
    for (const [index, task] of tasks.entries()) runs[index].push(await task());
  return runs;
}
