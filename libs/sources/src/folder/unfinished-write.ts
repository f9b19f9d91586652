import { DriftlineError } from '#model';
import { joinLocation, listEntries, statObject, type ListedObject } from '#storage';
import { isPartitionFolder } from './hive.js';

/** A copy of a finished table may write `_SUCCESS` a little before the parts. */
const COPY_SLACK_MS = 5000;

/** Where Hadoop's committers, and Spark when it overwrites partitions, keep a job's files until it commits. */
export function isStagingFolder(name: string): boolean {
  return name === '_temporary' || /^(\.spark-staging-|__magic)/.test(name);
}

/**
 * Throws if the folder, or a partition of it, has a staging folder and may hold only some of a job's files. A
 * `_SUCCESS` that no file is newer than vouches for them: the job that is staging has then moved nothing in.
 */
export async function requireFinished(folder: string, objects: ListedObject[]): Promise<void> {
  const subfolders = (await listEntries(folder)).filter(({ isFolder }) => isFolder).map(({ path }) => path);
  const staging = subfolders.find(isStagingFolder);
  if (staging !== undefined) {
    const success = await statObject(joinLocation(folder, '_SUCCESS'));
    if (!success || objects.some(({ modifiedMs }) => modifiedMs > success.modifiedMs + COPY_SLACK_MS)) {
      throw new DriftlineError(
        'table_being_written',
        `${folder} has a folder ${staging} and ${success ? 'files newer than its' : 'no'} _SUCCESS, so a job is still ` +
          `writing it, or has died. Wait for the job, or run it again. If the table is whole, remove ${staging}.`,
      );
    }
  }
  for (const name of subfolders.filter(isPartitionFolder)) {
    const inside = objects.filter(({ path }) => `/${path}`.includes(`/${name}/`));
    await requireFinished(joinLocation(folder, name), inside);
  }
}
