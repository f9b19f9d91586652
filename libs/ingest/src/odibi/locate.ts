import { existsSync } from 'node:fs';
import { isAbsolute, posix, resolve } from 'node:path';
import type { RunNode } from '#model';
import { isStoreUrl } from '#storage';
import type { Output } from './output.js';
import { fillVariables, VARIABLE } from './placeholders.js';
import type { Project } from './project.js';
import { settingsOf, textOf } from './story.js';

const READABLE_FORMATS = new Set([undefined, 'delta', 'parquet', 'csv']);
const HAS_SCHEME = /^[a-z][a-z\d+.-]+:\//i;

/** An output as an absolute path or URL where Driftline can read it, and otherwise as a name that can be mapped. */
export function locateOutput(output: Output, project: Project): Pick<RunNode, 'table' | 'relation'> {
  const { connection, target, isPath, format } = output;
  const base = connection === undefined ? project.folder : baseOf(project, connection);
  const location = HAS_SCHEME.test(target) || isAbsolute(target) ? target : base && within(base, target);
  // Spark keeps a named table in its catalog, and the other engines in the connection's folder.
  const isInCatalog = !isPath && (connection === undefined || project.settings.engine === 'spark');
  if (!location || isInCatalog) {
    const relation = connection === undefined ? target : `${connection}${isPath ? '/' : '.'}${target}`;
    const [unset] = (filledBase(project, connection ?? '') ?? '').matchAll(VARIABLE);
    if (!unset || isInCatalog || !READABLE_FORMATS.has(format)) return { relation };
    // The check cannot find this table, and names the variable. With no table it would pass without having looked.
    return { relation, table: resolve(project.folder, `\${${unset[1]}}`, target) };
  }
  const isHere = HAS_SCHEME.test(location)
    ? isStoreUrl(location)
    : existsSync(location !== target && base ? base : location);
  return isHere && READABLE_FORMATS.has(format) ? { table: location } : { relation: location };
}

/** The folder or URL of a connection. A database has none, nor has a connection whose variable is not set. */
export function baseOf(project: Project, name: string): string | undefined {
  const base = filledBase(project, name);
  if (base === undefined || base.includes('${')) return undefined;
  return HAS_SCHEME.test(base) ? base : resolve(project.folder, base);
}

function filledBase({ settings, variables }: Project, name: string): string | undefined {
  const connection = settingsOf(settings.connections)[name];
  if (connection === undefined) return undefined;
  const setting = (key: string): string | undefined => {
    const written = textOf(settingsOf(connection)[key]);
    return written && fillVariables(written, variables);
  };
  return writtenBase(setting);
}

export function storiesFolderOf(project: Project): string | undefined {
  const { connection, path } = settingsOf(project.settings.story);
  const base = baseOf(project, textOf(connection) ?? '');
  return base && within(base, fillVariables(textOf(path) ?? 'stories', project.variables));
}

export function within(base: string, path: string): string {
  return HAS_SCHEME.test(base) ? base.replace(/\/+$/, '') + posix.resolve('/', path) : resolve(base, path);
}

function writtenBase(setting: (key: string) => string | undefined): string | undefined {
  switch (setting('type') ?? 'local') {
    case 'local':
      return setting('base_path') ?? './data';
    case 'delta':
      return setting('path') ?? setting('base_path');
    case 'azure_blob':
    case 'azure_adls': {
      const [container, account] = [setting('container'), setting('account_name') ?? setting('account')];
      if (!container || !account) return undefined;
      return within(`abfss://${container}@${account}.dfs.core.windows.net`, setting('path_prefix') ?? '');
    }
    default:
      return undefined;
  }
}
