import { DriftlineError } from '#model';
import { isFolder, joinLocation, listObjects, type ListedObject } from '#storage';
import { isPartitionFolder } from './hive.js';
import { committedObjects, STREAM_LOG } from './stream-log.js';
import { isStagingFolder, requireFinished } from './unfinished-write.js';

/** The files of a folder that are not hidden, and that their writer has committed. */
export async function tableObjects(uri: string): Promise<ListedObject[]> {
  let isStaging = false;
  let hasLog = false;
  const listed = await listObjects(uri, (name, kind) => {
    if (kind === 'object') return !/^[_.]/.test(name);
    if (name === '_delta_log') throw notOneTable(uri, 'holds a Delta table in a subfolder');
    if (name === '.hoodie') throw notOneTable(uri, 'holds a Hudi table');
    hasLog ||= name === STREAM_LOG;
    isStaging ||= isStagingFolder(name);
    return !/^[_.]/.test(name) || isPartitionFolder(name) || name === STREAM_LOG;
  });
  if (listed.some(({ path }) => /(^|\/)metadata\/[^/]+\.metadata\.json$/.test(path))) {
    throw notOneTable(uri, 'holds an Iceberg table in a subfolder');
  }
  if (isStaging) await requireFinished(uri, listed);
  return committedObjects(uri, listed, hasLog && (await isFolder(joinLocation(uri, STREAM_LOG))));
}

/** Such a folder also holds files that are not part of the table. */
function notOneTable(uri: string, reason: string): DriftlineError {
  const message = `${uri} ${reason}, so its files are not one Parquet table. Name one Parquet, Delta or Iceberg table.`;
  return new DriftlineError('unsupported_table', message);
}
