import { createReadStream, readdirSync, renameSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { finished } from 'node:stream/promises';
import {
  churnAgain,
  churnCounts,
  churnCountsWhere,
  csvPair,
  csvRows,
  deltaMerge,
  icebergMerge,
  newProject,
  parquetPair,
  place,
  placeAll,
} from './data.js';
import { driftline, measure, median, requireCounts } from './measure.js';
import { peerCommand } from './peers.js';
import { verdict } from './table.js';

const changed = (share) => (rows) => ({ added: 0, removed: 0, changed: rows * share });
const some = (rows) => changed(1)(rows / 1000);

/** `times` is how much faster than the fastest peer Driftline should be. With a `key` or `where`, only the join races. */
export const CASES = {
  same: { title: 'The same bytes', right: 'same', counts: changed(0), times: 10 },
  'one-column': { title: 'One column changed in 0.1% of rows', right: 'one-column', counts: some, times: 7 },
  merge: { title: 'Delta MERGE of 1% of the files', pair: deltaMerge, counts: some, times: 10 },
  'iceberg-merge': { title: 'Iceberg MERGE of 1% of the files', pair: icebergMerge, counts: some, times: 7 },
  churn: {
    title: '0.1% each updated, deleted, inserted',
    right: 'churn',
    counts: churnCounts,
    times: 1.7,
    gigabytes: 1,
  },
  shuffled: { title: 'The same, shuffled', right: 'shuffled', counts: churnCounts, times: 1.6, gigabytes: 1 },
  jitter: { title: 'A float column moved within tolerance', right: 'jitter', counts: changed(0), times: 6 },
  'all-changed': { title: 'Every row changed, shuffled', right: 'all-changed', counts: changed(1), times: 1 },
  'text-key': {
    title: 'The churn, by a random text key',
    right: 'churn',
    counts: churnCounts,
    times: 1.6,
    key: 'token',
  },
  where: {
    title: 'The churn, with `--where`',
    right: 'churn',
    counts: churnCountsWhere,
    times: 1.5,
    gigabytes: 1,
    where: "created_at >= '2026-04-01'",
  },
  csv: {
    title: 'The churn in CSV, at a tenth of the rows',
    pair: csvPair,
    right: 'churn',
    counts: (rows) => churnCounts(csvRows(rows)),
    times: 0.5,
    key: 'id',
  },
  check: {
    title: '`check` of the churn against a snapshot',
    right: 'churn',
    counts: churnCounts,
    times: 1.2,
    isCheck: true,
  },
  'third-check': {
    title: "The same, as a node's third check",
    pair: churnAgain,
    counts: churnCounts,
    times: 1.2,
    isCheck: true,
  },
};

export async function race(given, settings) {
  const { title, pair = parquetPair, right, counts, times, gigabytes, isCheck, key = 'id', where } = given;
  const expected = await counts(settings.rows, where);
  const { files, sides, peerSides, earlier = [] } = await pair(settings, right);
  const options = ['--key', key, ...(where ? ['--where', where] : [])];
  const forJoin = given.key || where ? options : [];
  const peers = settings.peers
    .filter((tool) => tool === 'duckdb' || forJoin.length === 0)
    .map((tool) => ({ tool, command: peerCommand(settings, tool, [...peerSides, ...forJoin]), runs: [] }));

  return async () => {
    for (const file of files) await warm(file);
    const runOurs = isCheck
      ? await checker(settings, [...earlier, ...sides], expected)
      : () => driftline(settings, ['diff', ...sides, ...options], settings.data, expected);
    const runs = [];
    for (let round = 0; round < settings.repeats; round++) {
      runs.push(await runOurs());
      for (const peer of round === 0 ? peers : contenders(peers)) {
        const run = await measure(peer.command, settings);
        if (!run.stopped) requireCounts(peer.tool, JSON.parse(run.stdout), expected);
        peer.runs.push(run);
      }
    }
    for (const left of ['project', 'first-store']) rmSync(join(settings.data, left), { recursive: true, force: true });

    const [fastest] = peers.filter(hasFinished).sort((a, b) => median(a.runs, 'wall') - median(b.runs, 'wall'));
    if (!fastest) return { title, lines: [{ tool: 'Driftline', runs }, ...peers] };
    const ratio = median(fastest.runs, 'wall') / median(runs, 'wall');
    const isMet = ratio >= times && median(runs, 'bytes') < (gigabytes ?? Infinity) * 1e9;
    const target = verdict(`${times}×${gigabytes ? `, under ${gigabytes} GB` : ''}`, isMet);
    return {
      title,
      lines: [{ tool: 'Driftline', runs, result: `${ratio.toFixed(2)}× ${fastest.tool}`, target }, ...peers],
    };
  };
}

const hasFinished = ({ runs }) => runs.every((run) => !run.stopped);

/** A peer whose first run took over twice the fastest's is not run again. */
function contenders(peers) {
  const left = peers.filter(hasFinished);
  const best = Math.min(...left.map(({ runs }) => runs[0].wall));
  return left.filter(({ runs }) => runs[0].wall <= 2 * best);
}

/** Each run starts from a store that has seen all tables but the last. */
async function checker(settings, tables, expected) {
  const project = newProject(settings, ['orders.parquet']);
  const [store, first] = [join(project, '.driftline'), join(settings.data, 'first-store')];
  for (const table of tables.slice(0, -1)) {
    place(table, join(project, 'orders.parquet'));
    await driftline(settings, ['check'], project);
  }
  rmSync(first, { recursive: true, force: true });
  renameSync(store, first);
  place(tables.at(-1), join(project, 'orders.parquet'));
  return () => {
    placeAll(first, store);
    return driftline(settings, ['check'], project, expected);
  };
}

/** Reads a file or folder into the page cache, so that the first tool does not pay for the disk. */
export async function warm(path) {
  if (statSync(path).isFile()) await finished(createReadStream(path, { highWaterMark: 2 ** 22 }).resume());
  else for (const name of readdirSync(path)) await warm(join(path, name));
}
