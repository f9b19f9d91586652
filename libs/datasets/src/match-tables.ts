import { posix } from 'node:path';
import escapeStringRegexp from 'escape-string-regexp';
import pLimit from 'p-limit';
import { namesCatalog, variableIn, type WithCatalogs } from '#config';
import { codeOf, DriftlineError, formatNumber, problemOf, type Problem } from '#model';
import { fitsPattern, fullName, isStagingFolder, listTables, splitName, versionsAt } from '#sources';
import {
  isFolder,
  isOwnPlace,
  isRemote,
  joinLocation,
  listEntries,
  resolveLocation,
  waitingForStoresUntil,
} from '#storage';
import type { Entry } from '#storage';
import { holdsRows, isVisible, MAX_DEPTH, nameOf, PART_NAME, tooDeep } from './dataset.js';

export interface MatchedTable {
  /** Its path from the pattern's first wildcard on, without a file's extension. Two tables may share it. */
  name: string;
  /** As the pattern would name it. */
  reference: string;
  location: string;
}

/** With a `problem`, the pattern may have more tables than these. */
export interface Match {
  pattern: string;
  tables: MatchedTable[];
  problem?: Problem;
}

export interface MatchOptions extends WithCatalogs {
  /** Where relative patterns start. */
  folder: string;
  /** The locations that were tables before. While one is there it is not looked into, and stays a table. */
  known: ReadonlySet<string>;
  /** How many tables all the patterns may have. */
  limit: number;
  signal?: AbortSignal;
}

const OPEN_FOLDERS = 16;
/** A part of a table, and what a writer renames once it is whole. */
const NO_TABLE = /^part-\d|(\.(tmp|temp|part|partial|inprogress|crdownload|_COPYING_)|~)$/i;
const PARTITION = /=|^\d+([-_]\d+)*$/;

/**
 * The tables of each pattern, less those that a `!pattern` or an earlier pattern matches. `*` stands for any text within a
 * name, and `**` for any folders. A `!pattern` with no `/` is of a name in any folder. No rows are read.
 */
export async function matchTables(patterns: readonly string[], options: MatchOptions): Promise<Match[]> {
  const excluding = patterns.filter((pattern) => pattern.startsWith('!')).map((pattern) => pattern.slice(1));
  const taken = new Set<string>();
  const matches: Match[] = [];
  for (const pattern of new Set(patterns.filter((one) => !one.startsWith('!')))) {
    try {
      const { tables, problem } = namesCatalog(options, pattern)
        ? await matchInCatalog(pattern, excluding, options)
        : await waitingForStoresUntil(options.signal, () => new Search(pattern, excluding, taken, options).run());
      const fresh = tables.filter(({ location }) => !taken.has(location));
      if (taken.size + fresh.length > options.limit) throw tooMany(pattern, options.limit);
      matches.push({ pattern, problem, tables: fresh });
      for (const { location } of tables) taken.add(location);
    } catch (error) {
      if (!(error instanceof DriftlineError)) throw error;
      matches.push({ pattern, tables: [], problem: problemOf(error) });
    }
  }
  return matches;
}

/** The tables of a pattern such as `lake.sales.*`. One of `excluding` is a pattern of full names, or of tables' own. */
async function matchInCatalog(
  pattern: string,
  excluding: readonly string[],
  options: MatchOptions,
): Promise<Omit<Match, 'pattern'>> {
  const parts = splitName(pattern);
  const { tables, errors } = await listTables(options, parts);
  const exclusions = excluding.map((one) => (namesCatalog(options, one) ? splitName(one) : ['**', one]));
  const kept = tables.filter((table) => !exclusions.some((one) => fitsPattern(one, table)));
  if (kept.length === 0) {
    const advice = `Write it as ${parts[0]}.schema.* or ${parts[0]}.**, and check any that begin with !.`;
    throw errors[0] ?? new DriftlineError('no_matching_table', `No table matches ${pattern}. ${advice}`);
  }
  const wild = parts.findIndex((part) => part.includes('*'));
  return {
    tables: kept.map((table) => {
      const reference = fullName(table);
      return { name: fullName(table.slice(wild)), reference, location: resolveLocation(options.folder, reference) };
    }),
    problem: errors[0] && problemOf(errors[0]),
  };
}

/** `files` have names of their own, so the folder may be one table or hold several. */
type Shape = 'whole' | 'parts' | 'files' | 'other';

class Search {
  /** The folder before the first wildcard: as written, and its location. */
  private readonly prefix: string;
  private readonly base: string;
  private readonly segments: string[];
  private readonly fits: (path: string) => boolean;
  private readonly exclusions: ((location: string) => boolean)[];
  private readonly inTurn = pLimit(OPEN_FOLDERS);
  private readonly tables: MatchedTable[] = [];
  private fresh = 0;
  private problem?: Problem;

  constructor(
    private readonly pattern: string,
    excluding: readonly string[],
    private readonly taken: ReadonlySet<string>,
    private readonly options: MatchOptions,
  ) {
    const variable = [pattern, ...excluding].map(variableIn).find(Boolean);
    if (variable !== undefined)
      throw new DriftlineError('invalid_location', `Set the environment variable ${variable}, which "tables" names.`);
    const parts = pattern.replace(/\/+$/, '').split('/');
    const wild = parts.findIndex((part) => part.includes('*'));
    this.segments = parts.splice(wild);
    if (isRemote(pattern) && parts.length < 3) {
      const message = 'A pattern must name its bucket or container in full, as s3://bucket/gold/* does.';
      throw new DriftlineError('invalid_location', message);
    }
    const written = parts.map((part) => `${part}/`).join('');
    this.prefix = written.includes(':/') ? written : posix.normalize(written).replace(/^\.\/?$/, '');
    this.base = resolveLocation(options.folder, this.prefix);
    this.fits = matcherOf(this.segments);
    this.exclusions = excluding.map((one) => {
      if (one.includes('/')) return matcherOf(resolveLocation(options.folder, one).replaceAll(/\\/g, '/').split('/'));
      const excludes = matcherOf([one]);
      return (location) => excludes(posix.basename(location));
    });
  }

  async run(): Promise<Omit<Match, 'pattern'>> {
    const { pattern, base } = this;
    const nothing = (reason: string): DriftlineError =>
      new DriftlineError('no_matching_table', `No table matches ${pattern}. ${reason}`);
    if (!(await isFolder(base))) throw nothing(`There is no folder ${base}. Check the path.`);
    if (await versionsAt(base)) throw nothing(`${base} is one table. Name it without a wildcard.`);
    await this.visit([], await listEntries(base));
    if (this.tables.length === 0 && !this.problem)
      throw nothing(`Check it, and any that begin with !, against what ${base} holds. ** also looks into subfolders.`);
    return { tables: this.tables.toSorted((a, b) => (a.reference < b.reference ? -1 : 1)), problem: this.problem };
  }

  private async visit(folder: string[], entries: Entry[]): Promise<void> {
    const candidates = entries
      .map((entry) => ({ ...entry, names: [...folder, entry.path] }))
      .filter((entry) => this.isCandidate(entry.names, entry.isFolder));
    // A folder of a million files is refused before any is looked at.
    this.requireRoom(candidates.filter(({ names }) => this.isNews(names)).length);
    const looks = candidates.map((entry) => this.look(entry.names, entry.isFolder));
    await Promise.allSettled(looks);
    await Promise.all(looks);
  }

  private isCandidate(names: string[], isFolder: boolean): boolean {
    const [name = '', segment = ''] = [names.at(-1), this.segments[names.length - 1]];
    const isAskedFor = !segment.startsWith('*') && matcherOf([segment])(name);
    if (!isAskedFor && (!isVisible(name) || NO_TABLE.test(name) || (isFolder && name.includes('=')))) return false;
    const location = this.locationOf(names).replaceAll(/\\/g, '/');
    if (this.exclusions.some((excludes) => excludes(location))) return false;
    return this.fits(names.join('/')) || (isFolder && this.mayLead(names));
  }

  /** Whether something in this folder can match. The folders above it have passed the same test. */
  private mayLead(names: string[]): boolean {
    const passed = this.segments.slice(0, names.length);
    return passed.includes('**') || (names.length < this.segments.length && matcherOf(passed)(names.join('/')));
  }

  private async look(names: string[], isFolder: boolean): Promise<void> {
    const location = this.locationOf(names);
    const fits = this.fits(names.join('/'));
    if (fits && this.options.known.has(location)) return this.add(names, isFolder);
    try {
      const { shape, entries } = await this.inTurn(() => this.shapeOf(location, isFolder));
      const isLoose = this.segments.includes('**') && /^\*+$/.test(this.segments.at(-1) ?? '');
      if (fits && shape !== 'other' && !(shape === 'files' && isLoose)) return this.add(names, isFolder);
      if (shape === 'whole' || !entries || !this.mayLead(names)) return;
      if (names.length > MAX_DEPTH) throw tooDeep(location);
      await this.visit(names, entries);
    } catch (error) {
      if (!(error instanceof DriftlineError) || error.code === 'too_many_nodes') throw error;
      if (codeOf(error) === 'data_file_missing') return;
      // What stands where a table should is one, whose own node tells why it cannot be read.
      if (fits && !this.mayLead(names)) this.add(names, isFolder);
      else this.problem ??= problemOf(error);
    }
  }

  private async shapeOf(location: string, isFolder: boolean): Promise<{ shape: Shape; entries?: Entry[] }> {
    this.options.signal?.throwIfAborted();
    this.requireRoom(0);
    const isRows = async (file: string): Promise<boolean> => !(await isOwnPlace(file)) && holdsRows(file);
    if (!isFolder) return { shape: (await isRows(location)) ? 'whole' : 'other' };
    if (await isOwnPlace(location)) return { shape: 'other' };
    if (await versionsAt(location)) return { shape: 'whole' };
    const entries = await listEntries(location);
    const visible = entries.filter(({ path }) => isVisible(path));
    const folders = visible.filter((entry) => entry.isFolder).map(({ path }) => path);
    const isIceberg = folders.join() === 'data,metadata';
    if (isIceberg || entries.some(({ path }) => isStagingFolder(path))) return { shape: 'whole' };
    if (folders.length > 0)
      return { shape: folders.every((name) => PARTITION.test(name)) ? 'parts' : 'other', entries };
    const shape = visible.some(({ path }) => PART_NAME.test(path)) ? 'parts' : 'files';
    for (const { path } of visible) if (await isRows(joinLocation(location, path))) return { shape, entries };
    return { shape: 'other' };
  }

  private add(names: string[], isFolder: boolean): void {
    const [path, location] = [posix.join(...names), this.locationOf(names)];
    this.tables.push({ name: isFolder ? path : nameOf(path), reference: this.prefix + path, location });
    if (!this.taken.has(location)) this.fresh++;
    this.requireRoom(0);
  }

  private isNews(names: string[]): boolean {
    return this.fits(names.join('/')) && !this.taken.has(this.locationOf(names));
  }

  private requireRoom(more: number): void {
    if (this.taken.size + this.fresh + more > this.options.limit) throw tooMany(this.pattern, this.options.limit);
  }

  private locationOf(names: string[]): string {
    return joinLocation(this.base, ...names);
  }
}

function tooMany(pattern: string, limit: number): DriftlineError {
  return new DriftlineError(
    'too_many_nodes',
    `${pattern} takes the pipeline past ${formatNumber(limit)} matching tables, which is the limit. ` +
      'Narrow it, or split it over several pipelines.',
  );
}

/** A file matches with or without its extension. */
function matcherOf(segments: readonly string[]): (path: string) => boolean {
  const sourceOf = (segment: string): string =>
    segment === '**' ? '(?:[^/]+/)*' : `${segment.split(/\*+/).map(escapeStringRegexp).join('[^/]*')}/`;
  const expression = new RegExp(`^${segments.map(sourceOf).join('')}$`);
  return (path) => expression.test(`${path}/`) || expression.test(`${nameOf(path)}/`);
}
