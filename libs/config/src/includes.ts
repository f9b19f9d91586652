import { readdir, realpath } from 'node:fs/promises';
import { dirname, extname, isAbsolute, join } from 'node:path';
import { z } from 'zod';
import { codeOf, ConfigFile, DriftlineError, IGNORED_NAMES, IncludedFile, type InputPath } from '#model';
import { readDocument } from './document.js';
import type { Sources } from './sources.js';

/** One file of a config. */
export interface ConfigPart<Settings = IncludedFile> {
  file: string;
  value: Settings;
  placeOf: (path: InputPath) => string;
  /** The files that it includes, directly or not, in their order. */
  included: ConfigPart[];
}

const MAIN_ONLY = Object.keys(ConfigFile.shape).filter((name) => !(name in IncludedFile.shape));

const Main = z.preprocess(onlySettings, ConfigFile);
const Included = z.preprocess((input, context) => {
  const name = z.core.util.isPlainObject(input) && MAIN_ONLY.find((setting) => setting in input);
  if (name) {
    const advice = ['rules', 'sensitivity'].includes(name) ? 'there, or under a pipeline' : 'there';
    const message = `holds for every team, so only the main file may set it. Move it ${advice}`;
    context.addIssue({ code: 'custom', path: [name], message, input: {} });
  }
  return onlySettings(input);
}, IncludedFile);

/** Reads the main file and all that it includes. A file that several patterns match is read once. */
export async function readParts(main: string, sources: Sources): Promise<ConfigPart<ConfigFile>> {
  const read = new Set<string>();

  async function readPart<T extends IncludedFile>(
    file: string,
    schema: z.ZodType<T>,
    above: string[],
  ): Promise<ConfigPart<T>> {
    await sources.noteFile(file);
    const { value, placeOf } = await readDocument(file, schema, 'invalid_config');
    const chain = [...above, await identityOf(file)];
    for (const identity of chain) read.add(identity);
    const included: ConfigPart[] = [];
    for (const [index, pattern] of (value.include ?? []).entries()) {
      const invalid = (complaint: string): DriftlineError =>
        new DriftlineError('invalid_config', `${placeOf(['include', index])}: "${pattern}" ${complaint}`);
      const { files, isLiteral } = await filesOf(pattern, dirname(file), sources, chain, invalid);
      for (const found of files) {
        const identity = await identityOf(found);
        if (isLiteral && chain.includes(identity))
          throw invalid(`makes a cycle: ${found} would include itself. Remove it.`);
        if (read.has(identity)) continue;
        const part = await readPart(found, Included, chain);
        included.push(part, ...part.included);
      }
    }
    return { file, value, placeOf, included };
  }

  return readPart(main, Main, []);
}

/** A pattern may match nothing while its folder waits for a first file. Anything else that finds none is a typo. */
async function filesOf(
  pattern: string,
  from: string,
  sources: Sources,
  chain: string[],
  invalid: (complaint: string) => DriftlineError,
): Promise<{ files: string[]; isLiteral: boolean }> {
  if (pattern.includes('://')) throw invalid('is a URL. Include files that are on this machine.');
  if (/\\[\w*]/.test(pattern)) throw invalid('has a backslash. Write the path with /.');
  const steps = pattern.split('/');
  const firstWild = steps.findIndex((step) => /[*?{]/.test(step));
  const placed = (path: string): string => (isAbsolute(pattern) ? join(path) : join(from, path));
  if (firstWild < 0) {
    const file = placed(pattern);
    if (!(await sources.noteFile(file))) throw invalid(`names ${file}, which is not there. Check the path.`);
    return { files: [file], isLiteral: true };
  }
  const folder = placed(`${steps.slice(0, firstWild).join('/')}/`);
  const wild = steps.slice(firstWild).join('/');
  const { glob } = await import('tinyglobby');
  const { fault, names, matches } = await sources.note(async () => {
    try {
      // tinyglobby 0.2.17 takes a folder that it cannot list for an empty one.
      const visible = (await readdir(folder)).filter((name) => !name.startsWith('.'));
      const found = await glob(wild, { cwd: folder, expandDirectories: false });
      const alike = found.length > 0 ? [] : visible.filter((name) => /^\.(ya?ml|json)$/i.test(extname(name)));
      return { fault: undefined, names: alike.toSorted(), matches: found.toSorted() };
    } catch (error) {
      return { fault: codeOf(error) ?? 'unknown', names: [], matches: [] };
    }
  });
  if (fault === 'ENOENT') throw invalid(`looks in ${folder}, which is not there. Check the path, or make the folder.`);
  if (fault !== undefined) throw invalid(`looks in ${folder}, which cannot be listed (${fault}).`);
  for (const name of names) {
    if (!chain.includes(await identityOf(join(folder, name))))
      throw invalid(`matches no file, though ${folder} holds ${name}. Check the pattern.`);
  }
  return { files: matches.map((match) => join(folder, match)), isLiteral: false };
}

/** A file that is gone fails when it is read, with a clearer error. */
const identityOf = (file: string): Promise<string> => realpath(file).catch(() => file);

function onlySettings(input: unknown): unknown {
  if (!z.core.util.isPlainObject(input)) return input;
  return Object.fromEntries(Object.entries(input).filter(([name]) => !IGNORED_NAMES.test(name)));
}
