import { unescape } from 'node:querystring';
import { z } from 'zod';
import { DriftlineError } from '#model';
import { joinLocation, readObject, type ListedObject } from '#storage';
import { dataFileMissing } from '../stored/footer.js';

/** The log of Spark's streaming file sink (`FileStreamSinkLog`). It has one file for each batch. */
export const STREAM_LOG = '_spark_metadata';

const IN_LOG = new RegExp(`^(|.*?/)${STREAM_LOG}/(.*)$`, 's');
const Entry = z.object({ path: z.string(), action: z.enum(['add', 'delete']), isDir: z.boolean().optional() });

interface Batch {
  id: number;
  /** It repeats the entries of all earlier batches. */
  isCompact: boolean;
  location: string;
}

/** Leaves out each log, and the files beside it that it does not list: those of batches that never committed. */
export async function committedObjects(
  uri: string,
  listed: ListedObject[],
  isStream: boolean,
): Promise<ListedObject[]> {
  // Until its first batch commits, a log is an empty folder, which no listing shows.
  const logs = new Map<string, Batch[]>(isStream ? [['', []]] : []);
  for (const { path, location } of listed) {
    const [, prefix, name = ''] = IN_LOG.exec(path) ?? [];
    if (prefix === undefined) continue;
    const batches = logs.get(prefix) ?? [];
    const [, id, compact] = /^(\d+)(\.compact)?$/.exec(name) ?? [];
    if (id !== undefined) batches.push({ id: Number(id), isCompact: compact !== undefined, location });
    logs.set(prefix, batches);
  }
  let objects = listed.filter(({ path }) => !IN_LOG.test(path));
  for (const [prefix, batches] of logs) {
    const log = joinLocation(uri, prefix + STREAM_LOG);
    const present = new Set(objects.flatMap(({ path }) => (path.startsWith(prefix) ? path.slice(prefix.length) : [])));
    const committed = new Set((await loggedUris(log, batches)).map((logged) => prefix + pathOf(logged, present, log)));
    objects = objects.filter(({ path }) => !path.startsWith(prefix) || committed.has(path));
  }
  return objects;
}

async function loggedUris(log: string, batches: Batch[]): Promise<string[]> {
  const first = batches.reduce((latest, { id, isCompact }) => (isCompact ? Math.max(latest, id) : latest), 0);
  const needed = batches.filter(({ id }) => id >= first).sort((a, b) => a.id - b.id);
  const uris = new Set<string>();
  for (const [index, { id, location }] of needed.entries()) {
    if (id !== first + index) throw damagedLog(log, `batch ${first + index} is missing`);
    for (const { path, action, isDir } of await entriesOf(location)) {
      if (action === 'delete') uris.delete(path);
      else if (!isDir) uris.add(path);
    }
  }
  return [...uris];
}

async function entriesOf(location: string): Promise<z.infer<typeof Entry>[]> {
  const [version, ...lines] = (await readObject(location)).toString().trimEnd().split(/\r?\n/);
  if (version !== 'v1') throw damagedLog(location, 'it does not begin with "v1"');
  try {
    return lines.map((line) => Entry.parse(JSON.parse(line)));
  } catch (cause) {
    throw damagedLog(location, 'a line names no file', cause);
  }
}

/** The log has each file's URI where it was written. The folder may have been copied since, so only the end counts. */
function pathOf(logged: string, present: ReadonlySet<string>, log: string): string {
  const names = unescape(logged).split('/');
  const path = names.map((_, from) => names.slice(from).join('/')).find((end) => present.has(end));
  if (path === undefined) throw dataFileMissing(`${names.at(-1)}, which ${log} lists,`);
  return path;
}

function damagedLog(location: string, reason: string, cause?: unknown): DriftlineError {
  const message = `${location} is not a sound log of a Spark stream: ${reason}. Restore it from a copy.`;
  return new DriftlineError('corrupt_file', message, { cause });
}
