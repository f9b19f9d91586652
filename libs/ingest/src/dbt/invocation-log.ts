import { existsSync } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { DriftlineError } from '#model';
import { timeOf, type Artefacts } from './artefacts.js';
import type { Project } from './project.js';

/** One dbt command, as `logs/dbt.log` tells of it. The log is the only trace of one that wrote no artefacts. */
export interface Invocation {
  id: string;
  command?: string;
  targetFolder: string;
  /** The nodes that it came to, whatever became of them. */
  nodes: Set<string>;
  succeeded?: boolean;
  /** No file or variable of the project changed since the command before. */
  unedited?: boolean;
}

export interface InvocationLog {
  file: string;
  modifiedMs: number;
  /** Oldest first. */
  invocations: Invocation[];
}

/** The heading of an invocation in a text log, or the id on each line of a JSON log. */
const ID = /^={30} [^|]*\| ([\da-f-]{36}) =|^\{.*"invocation_id": "([\da-f-]{36})"/;
const BUILDING = new Set(['build', 'run', 'seed', 'snapshot', 'test', 'retry', 'compile', 'parse']);

export async function readInvocationLog(project: Project, { results }: Artefacts): Promise<InvocationLog | undefined> {
  const file = [results?.args?.log_path, project.logFolder]
    .flatMap((folder) => (folder ? resolve(project.folder, folder, 'dbt.log') : []))
    .find((candidate) => existsSync(candidate));
  if (file === undefined) return undefined;
  const invocations = new Map<string, Invocation>();
  let current: Invocation | undefined;
  // A long log goes on from the file before it.
  for (const part of [`${file}.1`, file].filter((path) => existsSync(path))) {
    for (const line of (await readFile(part, 'utf8')).split('\n')) {
      const id = ID.exec(line)?.slice(1).find(Boolean);
      if (id !== undefined) {
        current = invocations.get(id) ?? { id, targetFolder: project.ownTargetFolder, nodes: new Set() };
        invocations.set(id, current);
      }
      if (current) note(current, line, project.folder);
    }
  }
  return { file, modifiedMs: (await stat(file)).mtimeMs, invocations: [...invocations.values()] };
}

function note(invocation: Invocation, line: string, projectFolder: string): void {
  const node = /Began running node ([^\s"]+)/.exec(line)?.[1];
  if (node !== undefined) invocation.nodes.add(node);
  if (line.includes('no changes found, skipping parsing')) invocation.unedited = true;
  if (/Command `[^`]*` succeeded at/.test(line)) invocation.succeeded = true;
  if (line.includes('running dbt with arguments')) {
    const target = /'target_path': '([^']+)'/.exec(line)?.[1] ?? 'None';
    if (target !== 'None') invocation.targetFolder = resolve(projectFolder, target);
    // Only one that was killed, or still runs, lacks the closing line that names its command for certain.
    invocation.command = /'invocation_command': .dbt (?:--?\S+ )*([\w-]+)/.exec(line)?.[1];
  }
  invocation.command = /Command `\S+ ([\w-]+)[^`]*` (?:succeeded|failed) at/.exec(line)?.[1] ?? invocation.command;
}

/**
 * Refuses artefacts that a later command did not replace, as after a parse error. With `ofProject`, they stand for the
 * project's last command wherever that wrote its own.
 */
export function requireLatest({ folder, manifest, results }: Artefacts, log: InvocationLog, ofProject: boolean): void {
  const { invocation_id: id, generated_at: writtenAt } = (results ?? manifest).metadata;
  const place = log.invocations.findIndex((invocation) => invocation.id === id);
  // The artefacts may be newer than the log.
  if (place < 0 && log.modifiedMs <= (timeOf(writtenAt) ?? Infinity)) return;
  const later = log.invocations
    .slice(place + 1)
    .findLast(({ command = '', targetFolder }) => BUILDING.has(command) && (ofProject || targetFolder === folder));
  if (later === undefined) return;
  const reason =
    later.targetFolder === folder
      ? `wrote no results. It failed before it ran anything, or has not finished: see ${log.file}, and run dbt again`
      : `had the target path ${later.targetFolder}. Name that folder with --run`;
  throw new DriftlineError(
    'invalid_run',
    `The artefacts in ${folder} are not those of the last dbt command. A later "dbt ${later.command}" ${reason}.`,
  );
}
