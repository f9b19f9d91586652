import { join, literal, sql, type Engine, type Sql } from '#engine';
import { DriftlineError, type DataType } from '#model';
import { inPathOrder } from '#storage';
import { columnAt, engineType } from '../../types/engine-type.js';
import { fileLabel } from '../../folder/file-label.js';
import { hivePartition } from '../../folder/hive.js';
import type { Column, DataFile, RelationOptions, Table } from '../../table.js';
import { typingOf } from './column-type.js';
import type { CsvPin } from './csv-pin.js';
import { layoutsOf } from './layout.js';
import { loadRows } from './load.js';
import { settleStyles } from './styles.js';
import { newSurvey } from './survey.js';
import type { LaidOutFile } from './tidy.js';

const MAX_COLUMNS = 10_000;

/**
 * Reads every row, and unites the files by column name. Each column has the type that its own values suggest. Without
 * `maySkim`, every value is taken out and looked at, which gives the same table more slowly.
 */
export async function openCsv(engine: Engine, pin: CsvPin, maySkim: boolean = true): Promise<Table> {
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
  const { parsed, files } = await loadRows(engine, laidOut, surveyed, maySkim);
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
    const rows = parsed(
      typings.map((typing, index) => {
        const value = typing.read(sql`texts.${columnAt(index)}`);
        return typing.survey.empty || !suitsParquet(typing.type) ? sql`(${value})::varchar` : value;
      }),
    );
    const outputs = typings.map(
      ({ type }, index) => sql`${columnAt(index)}::${engineType(type)} as ${columnAt(index)}`,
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
      relation: (choice) => relationOf(rows, outputs, files, choice),
      typedAgainst: (columns) => tableWith(names, columns),
      ...(!laidOut.some(({ layout }) => layout.hasHeader) && { namedAfter }),
    };
  }
  return tableWith(found, []);
}

/** DuckDB writes an integer of 128 bits to Parquet as a float. */
function suitsParquet(type: DataType): boolean {
  return !(type.kind === 'integer' && type.bits === 128) && !(type.kind === 'timestamp' && type.wide);
}

function relationOf(
  rows: Sql,
  outputs: Sql[],
  files: DataFile[],
  { files: only, position }: RelationOptions = {},
): Sql {
  const chosen = new Set((only ?? files).map((file) => file.path));
  /** Where each stretch of chosen files lies, by how many rows before it are left out. */
  const stretches = new Map<number, { first: number; end: number }>();
  let [first, skipped] = [0, 0];
  for (const file of files) {
    const end = first + file.rows;
    if (chosen.has(file.path)) stretches.set(skipped, { first: stretches.get(skipped)?.first ?? first, end });
    else skipped += file.rows;
    first = end;
  }
  const cases = Array.from(
    stretches,
    ([shift, at]) =>
      sql`when file_row_number between ${literal(at.first)} and ${literal(at.end - 1)} then file_row_number - ${literal(shift)}`,
  );
  const place = skipped === 0 ? sql`file_row_number` : sql`(case when false then 0 ${join(cases, sql` `)} end)::bigint`;
  const selected = position ? [...outputs, sql`${place} as position`] : outputs;
  return sql`(select ${join(selected)} from ${rows} ${skipped > 0 ? sql`where ${place} is not null` : sql``})`;
}
