import { readdir, type Dirent } from 'node:fs';
import { stat } from 'node:fs/promises';
import { basename, dirname, resolve, sep } from 'node:path';
import { glob } from 'tinyglobby';
import { cannotRead } from '../opening.js';
import { readStory, type Story } from './story.js';

const STORY = 'run_[0-9]*.json';
const LEVELS = ['', '*/', '*/*/', '*/*/*/'];
const DAY_FOLDER = /^\d{4}-\d\d-\d\d$/;

/**
 * The story at `path`, or those in any level of a stories folder, oldest first. `path` may be any other folder too, so
 * a subfolder that cannot be listed is an error only where stories are kept.
 */
export async function findStories(path: string, isStoriesFolder = false): Promise<Story[]> {
  const { files, unlisted } = await candidatesAt(resolve(path), LEVELS);
  const stories: Story[] = [];
  for (const file of files) {
    const story = await readStory(file);
    if (story) stories.push(story);
  }
  // Odibi writes <stories>/<pipeline>/<day>/run_<time>.json.
  const homes = stories.filter(isInPlace).map(({ file }) => resolve(file, '../../..') + sep);
  for (const [folder, cause] of unlisted) {
    if (isStoriesFolder || DAY_FOLDER.test(basename(folder)) || homes.some((home) => folder.startsWith(home)))
      cannotRead(folder, cause);
  }
  return stories.sort((a, b) => Date.parse(a.started_at) - Date.parse(b.started_at));
}

/** Whether the pipeline's folder has a later story, which need not have been asked for. */
export async function hasSuccessor(asked: Story): Promise<boolean> {
  if (!isInPlace(asked)) return false;
  const { file, started_at } = asked;
  const { files, unlisted } = await candidatesAt(dirname(dirname(file)), ['*/']);
  for (const [folder, cause] of unlisted) if (folder > file) cannotRead(folder, cause);
  const last = files.at(-1);
  if (last === undefined || last === file) return false;
  // A story that is still being written belongs to a later run.
  return readStory(last).then(
    (story) => story !== undefined && Date.parse(story.started_at) > Date.parse(started_at),
    () => true,
  );
}

const isInPlace = ({ file, pipeline_name }: Story): boolean => basename(dirname(dirname(file))) === pipeline_name;

async function candidatesAt(
  path: string,
  levels: string[],
): Promise<{ files: string[]; unlisted: Map<string, Error> }> {
  const unlisted = new Map<string, Error>();
  const found = await stat(path).catch(() => undefined);
  if (!found?.isDirectory()) return { files: found?.isFile() ? [path] : [], unlisted };
  // tinyglobby 0.2.17 takes a folder that it cannot list for an empty one.
  const list = (folder: string, _: unknown, done: (error: Error | null, entries: Dirent[]) => void): void =>
    readdir(folder, { withFileTypes: true }, (error, entries) => {
      if (error && error.code !== 'ENOENT') unlisted.set(resolve(folder), error);
      done(error, entries);
    });
  const patterns = levels.map((level) => level + STORY);
  const files = await glob(patterns, { cwd: path, absolute: true, fs: { readdir: list as typeof readdir } });
  return { files: files.sort(), unlisted };
}
