import { readFile, stat } from 'node:fs/promises';
import { glob } from 'tinyglobby';
import type { Config } from '#config';
import { DriftlineError, jsonOf, parseInput, Run } from '#model';
import type { DescribedRun } from '../described-run.js';
import { openingOf } from '../opening.js';
import { jobEventOf, LineageEvent, type JobEvent } from './event.js';
import { jobTreesOf, type JobTree } from './job-trees.js';
import { placesOf } from './places.js';
import { jobsAfterEnd, sequelId, topJobOf } from './sequels.js';
import { runOfTree } from './tree-run.js';

/** OpenLineage events: JSON lines, a JSON array, or a folder of such files. */
export async function readOpenLineage(path: string, config: Config): Promise<DescribedRun[] | undefined> {
  const files = await eventFiles(path);
  if (files.length === 0) return undefined;
  const events = [];
  for (const file of files) events.push(eventsIn(file, await readFile(file, 'utf8')));
  const trees = jobTreesOf(events.flat());
  if (trees.length === 0) {
    throw new DriftlineError('invalid_run', `${path} has OpenLineage events, but none of a run. Add the run events.`);
  }
  const described: DescribedRun[] = [];
  for (const { tree, id, startTime } of tellingsOf(trees)) {
    const { job, namespace } = tree.top;
    const before = described.filter(({ run }) => run.pipeline === job && run.namespace === namespace);
    const earlier = new Set(before.flatMap(({ run }) => run.nodes.map(({ name }) => name)));
    const startedAt = new Date(startTime).toISOString();
    const run = { ...runOfTree(tree, await placesOf(tree, config, job), earlier), id, startedAt };
    // A run that has only just begun must not take the place of the one that ended before it.
    const hasDoneNothing = run.nodes.every(({ status, dependsOn }) => status === 'skipped' || !dependsOn);
    if (hasDoneNothing && before.length > 0 && topJobOf(tree)?.hasStart && !topJobOf(tree)?.ending) continue;
    described.push({ run, baseFolder: config.folder });
    if (run.nodes.length === 0) continue;
    parseInput(
      Run,
      run,
      ({ message }) => new DriftlineError('invalid_run', `In ${path}, the run ${run.id}: ${message}`),
    );
    for (const older of before) older.superseded = true;
  }
  return described;
}

/**
 * The runs to record, oldest first. A file grows, and the history holds one description for an id. So a run that is
 * under way, or has gone on after its end, has an id of its own for each state. Jobs that were started again after a
 * later run of the pipeline are a run by themselves.
 */
function tellingsOf(trees: JobTree[]): { tree: JobTree; id: string; startTime: string }[] {
  const startOf = ({ jobs }: JobTree): string => jobs[0]!.firstTime;
  const tellings = trees.flatMap((tree) => {
    const { top, jobs } = tree;
    const topJob = topJobOf(tree);
    const late = jobsAfterEnd(tree);
    const [lateTime] = late.map((job) => job.restartTime ?? job.firstTime).sort();
    const isUnderWay = topJob ? !topJob.ending : jobs.some(({ kind }) => kind === 'streaming');
    const startTime = startOf(tree);
    if (lateTime === undefined) return [{ tree, id: isUnderWay ? sequelId(tree) : top.id, startTime }];
    const isBetween = (other: JobTree): boolean =>
      other.top.job === top.job &&
      other.top.namespace === top.namespace &&
      startOf(other) > startTime &&
      startOf(other) < lateTime;
    const sequel = { id: sequelId(tree), startTime: lateTime };
    if (!trees.some(isBetween)) return [{ tree, ...sequel }];
    const early = jobs.filter(({ firstTime }) => firstTime < lateTime);
    return [
      { tree: { top, jobs: early }, id: top.id, startTime },
      { tree: { top, jobs: late }, ...sequel },
    ];
  });
  return tellings.sort((a, b) => a.startTime.localeCompare(b.startTime));
}

async function eventFiles(path: string): Promise<string[]> {
  const found = await stat(path).catch(() => undefined);
  if (!found?.isDirectory()) return found?.isFile() && (await holdsEvents(path)) ? [path] : [];
  const files = [];
  for (const file of await glob('*.{json,jsonl,ndjson}', { cwd: path, absolute: true })) {
    if (await holdsEvents(file)) files.push(file);
  }
  return files.sort();
}

const SNIFFED_BYTES = 65_536;

/** Clients that sort their keys put `eventTime` first, and facets, which may come before it, name their schema. */
async function holdsEvents(file: string): Promise<boolean> {
  const head = await openingOf(file, SNIFFED_BYTES);
  const isEvent = /"eventTime"\s*:\s*"|"_?schemaURL"\s*:\s*"https:\/\/openlineage\.io/.test(head);
  return isEvent && /^\s*(\[\s*)?\{/.test(head) && !/^\s*\{\s*"(pipeline|nodes)"/.test(head);
}

function eventsIn(file: string, content: string): JobEvent[] {
  return documentsIn(file, content.replace(/^\ufeff/, '')).flatMap(({ place, value }) => {
    const invalid = ({ message }: { message: string }): DriftlineError =>
      new DriftlineError('invalid_run', `${place} is no OpenLineage event: ${message}`);
    return jobEventOf(parseInput(LineageEvent, value, invalid)) ?? [];
  });
}

function documentsIn(file: string, content: string): { place: string; value: unknown }[] {
  const whole = jsonOf(content);
  if (Array.isArray(whole)) return whole.map((value, index) => ({ place: `${file}, item ${index + 1},`, value }));
  if (whole !== undefined) return [{ place: file, value: whole }];
  return content.split('\n').flatMap((line, index) => {
    if (line.trim() === '') return [];
    const [place, value] = [`${file}:${index + 1}`, jsonOf(line)];
    if (value !== undefined) return [{ place, value }];
    throw new DriftlineError('invalid_run', `${place} is not JSON. Check that the file was written to its end.`);
  });
}
