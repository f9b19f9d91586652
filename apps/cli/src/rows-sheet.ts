import { createReadStream } from 'node:fs';
import { appendFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { stringify } from 'csv-stringify/sync';
import type { DiffRequest } from '#datasets';
import { Engine } from '#engine';
import { counted, formatNumber, schemaChanged, type DifferingRow, type DiffReport, type TableDiff } from '#model';
import { CSV_OPTIONS, layoutOf, sampledRows, SHEET_OPTIONS, sheetOf, STATUS_WORDS } from '#report';
import type { Terminal } from './terminal.js';

/** Prints every differing row as one sheet. The rows wait on disk, as the header depends on all the tables. */
export function printSheet(
  terminal: Terminal,
  compare: (onRows: DiffRequest['onRows']) => Promise<DiffReport>,
): Promise<DiffReport> {
  return Engine.with({ signal: terminal.signal }, async ({ scratchFolder }) => {
    const files = new Map<string, string>();
    const report = await compare(async (table, rows) => {
      const file = files.get(table) ?? join(scratchFolder, `rows-${files.size}.jsonl`);
      files.set(table, file);
      // JSON leaves Unicode's line separators as they are, and readline splits at them.
      await appendFile(
        file,
        `${JSON.stringify(rows).replaceAll('\u2028', '\\u2028').replaceAll('\u2029', '\\u2029')}\n`,
      );
    });
    const tables = report.tables.filter((diff) => !report.dataset || differingCount(diff) > 0);
    const sheet = sheetOf(tables.map(layoutOf), report.dataset);
    terminal.write(stringify([sheet.header], SHEET_OPTIONS));
    for (const diff of tables.filter(({ rows }) => rows)) {
      const file = files.get(diff.name);
      for await (const rows of file === undefined ? [sampledRows(diff)] : batchesIn(file)) {
        terminal.signal.throwIfAborted();
        await terminal.writeInTurn(
          stringify(
            rows.map((row) => sheet.record(row, diff.name)),
            CSV_OPTIONS,
          ),
        );
      }
    }
    if (report.error) terminal.note(report.error.message);
    for (const diff of report.tables)
      for (const note of untold(diff, files.has(diff.name))) terminal.note(`${diff.name}: ${note}`);
    for (const { node, severity, message } of report.findings ?? []) terminal.note(`${node}: ${severity}: ${message}`);
    return report;
  });
}

async function* batchesIn(file: string): AsyncGenerator<DifferingRow[]> {
  for await (const line of createInterface(createReadStream(file))) yield JSON.parse(line) as DifferingRow[];
}

const differingCount = ({ rows }: TableDiff): number => (rows ? rows.added + rows.changed + rows.removed : 0);

/** What a sheet of rows cannot show, and its reader must know. */
function untold(diff: TableDiff, isWhole: boolean): string[] {
  const { status, rows, error, skippedReason, warnings, schema } = diff;
  const [shown, all] = [sampledRows(diff).length, differingCount(diff)];
  return [
    error?.message ?? skippedReason ?? (!rows && `${STATUS_WORDS[status]}, and no rows were compared.`),
    schemaChanged(schema) && 'Its columns changed, which the sheet does not show.',
    !isWhole &&
      shown < all &&
      `The sheet has only the report's samples: ${formatNumber(shown)} of ${counted(all, 'differing row')}.`,
    ...warnings.map(({ message }) => message),
  ].filter((note) => typeof note === 'string');
}
