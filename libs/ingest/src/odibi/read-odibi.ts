import { basename, dirname, resolve } from 'node:path';
import { nodeConfigOf, variableIn, type Config } from '#config';
import { DriftlineError, type Run } from '#model';
import type { DescribedRun } from '../described-run.js';
import { chooseProject } from './choose-project.js';
import { CommitTimes } from './commit-times.js';
import { describeStory } from './describe-story.js';
import { findStories, hasSuccessor } from './find-stories.js';
import { storiesFolderOf } from './locate.js';
import { findProjects, projectsIn, type Project } from './project.js';

/** One Odibi story, or those in any level of a stories folder, oldest first. Undefined for anything else. */
export async function readOdibiRuns(
  path: string,
  config: Config,
  isStoriesFolder = false,
): Promise<DescribedRun[] | undefined> {
  const stories = await findStories(path, isStoriesFolder);
  if (stories.length === 0) return undefined;
  const newest = new Map(stories.map((story) => [story.pipeline_name, story]));
  const projectsAbove = new Map<string, Project[]>();
  const commits = new CommitTimes();

  const runs: DescribedRun[] = [];
  for (const story of stories) {
    const folder = dirname(story.file);
    const projects = projectsAbove.get(folder) ?? (await findProjects(folder));
    projectsAbove.set(folder, projects);
    const project = await chooseProject(story, projects, commits);
    runs.push({
      run: deferringToConfig(await describeStory(story, project, commits), config),
      baseFolder: project.folder,
      superseded: newest.get(story.pipeline_name) !== story || (await hasSuccessor(story)),
    });
  }
  return runs;
}

/** A table that the config gives a node wins over one whose variable is not set. */
function deferringToConfig(run: Run, config: Config): Run {
  const nodes = run.nodes.map((node) =>
    variableIn(node.table ?? '') && nodeConfigOf(config, run.pipeline, node.name).table
      ? { ...node, table: undefined }
      : node,
  );
  return { ...run, nodes };
}

/** The stories of the Odibi project in a folder or a YAML file. Undefined for anything else. */
export async function readOdibiProject(path: string, config: Config): Promise<DescribedRun[] | undefined> {
  const absolute = resolve(path);
  const found = /\.ya?ml$/.test(absolute) ? projectsIn(dirname(absolute), basename(absolute)) : projectsIn(absolute);
  const projects = (await found).filter(({ settings }) => settings.story !== undefined);
  if (projects.length === 0) return undefined;
  const folders = [...new Set(projects.flatMap((project) => storiesFolderOf(project) ?? []))];
  const runs = await Promise.all(folders.map((folder) => readOdibiRuns(folder, config, true)));
  const used = folders.filter((_, index) => runs[index]);
  if (used.length === 1) return runs.find(Boolean);
  const message =
    used.length > 1
      ? `The Odibi project ${path} has stories in several folders. Name one of: ${used.join(', ')}.`
      : `The Odibi project ${path} has no stories${folders[0] ? ` in ${folders[0]}` : ''} on this machine. Run it first, or name the folder that has them.`;
  throw new DriftlineError('invalid_run', message);
}
