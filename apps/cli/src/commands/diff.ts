import { loadConfig, type Config } from '#config';
import { diffReport, exitCodeOfReport, loadReport, type DiffRequest } from '#datasets';
import type { DiffReport } from '#model';
import { CSV_OPTIONS, diffReportMarkdown, diffReportRecords, diffReportText } from '#report';
import { environmentPair, resolveEnvironments, rootFrom } from '#sources';
import { usage } from '../arguments.js';
import { writeHtml } from '../html-file.js';
import { printSavedCheck } from '../saved-check.js';
import type { Terminal } from '../terminal.js';

interface DiffFlags extends DiffRequest {
  left?: string;
  right?: string;
  env?: string;
  fromReport?: string;
  html?: string;
  format?: 'text' | 'json' | 'markdown' | 'csv' | 'summary-csv';
}

type Sides = DiffRequest & { left: string; right: string };

export default async function diff(terminal: Terminal, words: string[], flags: DiffFlags): Promise<number> {
  const { fromReport, html, format = 'text', ...rest } = flags;
  if (fromReport !== undefined && words.length > 0) throw usage('--from-report compares nothing. Leave out the tables');
  const saved = fromReport === undefined ? undefined : await loadReport(fromReport);
  if (saved && 'run' in saved) return printSavedCheck(terminal, saved, flags);
  const reportOf = async (onRows?: DiffRequest['onRows']): Promise<DiffReport> => {
    const report = saved ?? (await compare(terminal, words, { ...rest, onRows }));
    if (html !== undefined) await writeHtml(html, { kind: 'diff', report });
    return report;
  };
  if (format === 'csv' && !terminal.options.json) {
    const { printSheet } = await import('../rows-sheet.js');
    return exitCodeOfReport(await printSheet(terminal, reportOf));
  }
  const report = await reportOf();
  if (format === 'summary-csv' && !terminal.options.json) {
    const { stringify } = await import('csv-stringify/sync');
    terminal.write(stringify(diffReportRecords(report), CSV_OPTIONS));
  } else {
    terminal.report(report, (paint) => {
      if (format === 'json') return [JSON.stringify(report, null, 2)];
      return format === 'markdown' ? [diffReportMarkdown(report)] : diffReportText(report, paint);
    });
  }
  return exitCodeOfReport(report);
}

async function compare(terminal: Terminal, words: string[], flags: DiffFlags): Promise<DiffReport> {
  const config = await loadConfig(terminal.options.config);
  terminal.progress('Finding the tables');
  const { left, right, ...request } = await sidesOf(words, flags, config);
  const onProgress: DiffRequest['onProgress'] = (table, done, total) =>
    terminal.progress(`Comparing ${table}${total > 1 ? ` (${done + 1} of ${total})` : ''}`);
  return diffReport(left, right, { ...request, config, signal: terminal.signal, onProgress });
}

/** The words are the sides that no flag gives. Where flags or the config give both, they are names of tables. */
async function sidesOf(words: string[], { env, ...flags }: DiffFlags, config: Config): Promise<Sides> {
  if (env !== undefined) {
    if (flags.left || flags.right) throw usage('--env A:B names both sides. Leave out --left and --right');
    const table = [...words, ...(flags.table ?? [])];
    const [name] = table;
    if (name === undefined || table.length > 1 || flags.dataset) {
      const [left, right] = environmentPair(env);
      return {
        ...flags,
        left,
        right,
        table: name === undefined ? undefined : table,
        dataset: true,
        environments: true,
      };
    }
    const { key, ...sides } = await resolveEnvironments(config, env, name);
    return { ...flags, ...sides, table: undefined, name, key: flags.key ?? key };
  }
  const missing = (['left', 'right'] as const).filter((side) => flags[side] === undefined);
  const areSides =
    missing.length > 0 &&
    words.length === missing.length &&
    (missing.length === 2 || missing.every((side) => !config.diff[side]));
  const [left, right] = await Promise.all(
    (['left', 'right'] as const).map(async (side) => {
      if (areSides) return flags[side] ?? words[missing.indexOf(side)];
      return flags[side] ?? (config.diff[side] && rootFrom(config, config.diff[side]));
    }),
  );
  if (left === undefined || right === undefined) throw usage('Name two tables or folders: driftline diff LEFT RIGHT');
  if (areSides) return { ...flags, left, right };
  const table = [...words, ...(flags.table ?? [])];
  return {
    ...flags,
    left,
    right,
    table: table.length > 0 ? table : undefined,
    dataset: flags.dataset ?? missing.length > 0,
  };
}
