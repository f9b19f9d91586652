import { join, literal, sql, type Engine, type Sql } from '#engine';
import { DriftlineError } from '#model';
import { inPathOrder } from '#storage';
import { columnAt } from '../../types/engine-type.js';
import { fileLabel } from '../../folder/file-label.js';
import { hivePartition } from '../../folder/hive.js';
import type { Column, DataFile, RelationOptions, Table } from '../../table.js';
import { typingOf } from './column-type.js';
import type { CsvPin } from './csv-pin.js';
import { layoutsOf } from './layout.js';
import { loadRows, type LaidOutFile } from './load.js';
import { settleStyles } from './styles.js';
import { newSurvey } from './survey.js';

const MAX_COLUMNS = 10_000;

/** Reads every row, and unites the files by column name. Each column has the type that its own values suggest. */
export async function openCsv(engine: Engine, pin: CsvPin): Promise<Table> {
  const { options = {} } = pin;
  const pinned = inPathOrder(pin.files).map((file) => ({ ...file, label: fileLabel(pin, file.path), options }));
  const layouts = await layoutsOf(pinned, engine.signal);
  const laidOut = pinned.flatMap((file, index): LaidOutFile[] => {
    const layout = layouts[index];
    return layout ? [{ ...file, layout, partition: hivePartition(file.path) }] : [];
  });
  const folders = new Set(laidOut.flatMap(({ partition }) => [...partition.keys()]));
  const found = [...new Set([...laidOut.flatMap(({ layout }) => layout.names), ...folders])].filter(Boolean);
  if (found.length > MAX_COLUMNS) {
    const message = `${pin.uri} has ${found.length} columns, and a CSV table may have ${MAX_COLUMNS}. Split it, or check its delimiter.`;
    throw new DriftlineError('limit_exceeded', message);
  }
  const surveyed = new Map(found.map((name) => [name, newSurvey(options)]));
  const { texts, files } = await loadRows(engine, laidOut, surveyed);
  const surveys = settleStyles(
    [...surveyed.values()],
    laidOut.every(({ layout }) => layout.delimiter === ','),
  );

  function namedAfter(others: Column[]): Table | undefined {
    const borrowed = others.map(({ name }) => name).filter((name) => !folders.has(name));
    return borrowed.length + folders.size === found.length ? tableWith([...borrowed, ...folders], []) : undefined;
  }

  function tableWith(names: string[], others: Column[]): Table {
    const namesakes = new Map(others.map((column) => [column.name, column]));
    const typings = names.map((name, index) => {
      const survey = surveys[index]!;
      return { name, survey, ...typingOf(name, survey, namesakes.get(name)) };
    });
    const outputs = typings.map(
      (typing, index) => sql`${typing.read(sql`texts.${columnAt(index)}`)} as ${columnAt(index)}`,
    );
    return {
      pin,
      columns: typings.map(({ name, type, survey }) => ({ name, type, untyped: true, survey })),
      files,
      rows: files.reduce((sum, file) => sum + file.rows, 0),
      bytes: files.reduce((sum, file) => sum + file.bytes, 0),
      warnings: [
        ...laidOut.flatMap(({ layout }) => layout.warnings),
        ...typings.flatMap(({ warning }) => warning ?? []),
      ],
      relation: (choice) => relationOf(texts, outputs, files, choice),
      typedAgainst: (columns) => tableWith(names, columns),
      ...(!laidOut.some(({ layout }) => layout.hasHeader) && { namedAfter }),
    };
  }
  return tableWith(found, []);
}

function relationOf(
  texts: Sql,
  outputs: Sql[],
  files: DataFile[],
  { files: only, position }: RelationOptions = {},
): Sql {
  const chosen = new Set((only ?? files).map((file) => file.path));
  let rows = 0;
  const offsets = files.map((file) => (chosen.has(file.path) ? literal((rows += file.rows) - file.rows) : sql`null`));
  const offset = sql`([${join(offsets)}]::bigint[])[part + 1]`;
  const selected = position ? [...outputs, sql`${offset} + row_index as position`] : outputs;
  return sql`(select ${join(selected)} from ${texts} texts ${only ? sql`where ${offset} is not null` : sql``})`;
}
