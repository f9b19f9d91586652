import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { basename, dirname, relative, resolve, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import { CONFIG_SCHEMA_FILE } from '#config';
import { surveyTables, type SurveyedTable } from '#datasets';
import { counted, DriftlineError, formatNumber, messageOf } from '#model';
import { aligned, commandLine, indented, printable, spaced } from '#report';
import { isRemote, resolveLocation } from '#storage';
import type { Terminal } from '../terminal.js';

export default async function init(
  terminal: Terminal,
  folder: string,
  { force }: { force?: boolean },
): Promise<number> {
  const { config: file = 'driftline.yaml' } = terminal.options;
  if (existsSync(file) && !force) {
    throw new DriftlineError(
      'config_exists',
      `${file} is already there. Add --force to replace it, or name another with --config.`,
    );
  }
  const home = dirname(resolve(file));
  const pipeline = basename(home) || 'main';
  const onTable = (name: string): void => terminal.progress(`Looking at ${name}`);
  const found = await surveyTables(resolveLocation('.', folder), { signal: terminal.signal, onTable });
  const tables = found.map(({ reference, ...table }) => ({
    ...table,
    reference: isRemote(reference) ? reference : relative(home, reference).replaceAll(sep, '/') || '.',
  }));
  await writeFile(file, `${editorHint(home)}\n${configText(pipeline, tables)}`).catch((cause: unknown) => {
    throw new DriftlineError(
      'output_failed',
      `Cannot write ${file} (${messageOf(cause)}). Name another with --config.`,
      { cause },
    );
  });
  terminal.report({ config: file, pipeline, tables }, (paint) => {
    const rows = tables.map(({ name, rows: count, key, volatile, error }) =>
      [name, count === null ? '' : formatNumber(count), key?.join(', ') ?? 'none', error ?? volatile.join(', ')].map(
        printable,
      ),
    );
    return spaced(
      [`Wrote ${paint.bold(printable(file))} with ${counted(tables.length, 'table')}.`],
      indented(aligned([['node', 'rows', 'key', 'excluded'].map((title) => paint.dim(title)), ...rows], 'lr')),
      [
        `Check the keys and add dependsOn. Then, after each run: ${printable(commandLine(['check', pipeline], 'default'))}`,
      ],
    );
  });
  return 0;
}

/** A project's own copy of Driftline is named by a path that holds in every checkout. */
function editorHint(home: string): string {
  const path = relative(home, CONFIG_SCHEMA_FILE).replaceAll(sep, '/');
  const schema = /^(\.\.\/)*node_modules\//.test(path) ? path : pathToFileURL(CONFIG_SCHEMA_FILE).href;
  return `# yaml-language-server: $schema=${schema}`;
}

/** JSON is YAML, so any name that is not plainly a word is written as JSON. */
function scalar(text: string): string {
  return /^[a-z_][\w./-]*$/i.test(text) && !/^(true|false|null)$/i.test(text) ? text : JSON.stringify(text);
}

function configText(pipeline: string, tables: SurveyedTable[]): string {
  const list = (names: string[]): string => `[${names.map(scalar).join(', ')}]`;
  const nodes = tables.flatMap(({ name, reference, key, volatile, error }) => {
    const node = [`${scalar(name)}:`, `  table: ${scalar(reference)}`];
    if (error !== null) return [`Could not be read: ${printable(error)}`, ...node].map((line) => `# ${line}`);
    return [
      ...node,
      key
        ? `  key: ${list(key)} # unique today; check that it identifies a row`
        : '  # key: [] # none was found, so whole rows are compared',
      ...(volatile.length > 0 ? [`  exclude: ${list(volatile)} # these look as if every run changes them`] : []),
      '  # dependsOn: [] # the nodes that it reads, so that a change is traced to its source',
    ];
  });
  return [
    '# These are the defaults. A pipeline, a node or a column may have rules of its own.',
    '# rules:',
    '#   rowCount: {warn: 10%, fail: 50%}',
    '#   columnRemoved: fail',
    '',
    'pipelines:',
    `  ${scalar(pipeline)}:`,
    "    # tables: ['lake/*'] # makes a node of each table that matches, and finds new ones as they appear",
    tables.every(({ error }) => error !== null) ? '    nodes: {}' : '    nodes:',
    ...nodes.map((line) => `      ${line}`),
    '',
  ].join('\n');
}
