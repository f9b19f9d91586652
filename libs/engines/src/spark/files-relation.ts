import { join, literal, name, sql, type Sql } from '#engine';
import type { Field } from '#model';
import { POSITION } from '#query';
import { columnAt, sourceOf, type Column, type DataFile, type StoredTable, type Table } from '#sources';
import type { SparkSession } from './client/session.js';
import { CURRENT_FILE, exactSparkPath, fileKey } from './paths.js';
import { notOnSpark } from './refusal.js';
import { viewOf } from './statements.js';
import { fromStored, fromText, holdsInt96, readSchema } from './stored-values.js';
import { sparkType } from './types.js';

export interface Wanted {
  /** Each with its index. */
  columns: [number, Column][];
  files?: DataFile[];
  position: boolean;
}

/** Exactly the table's files, under the types in their footers. Spark lists, infers and merges nothing. */
export function filesRelation(session: SparkSession, table: Table, stored: StoredTable, wanted: Wanted): Sql {
  let rows = 0;
  const offsets = new Map(table.files.map((file) => [file.path, (rows += file.rows) - file.rows]));

  function selectFrom({ fields, files }: StoredTable['groups'][number]): Sql {
    const byName = new Map(fields.map((field) => [field.name, field]));
    const partitioned = new Set(files.flatMap((file) => [...(file.partition?.keys() ?? [])]));
    const read: Field[] = [];
    const perFile: ((file: DataFile) => Sql)[] = [];
    const ofFile = (value: (file: DataFile) => Sql): Sql => name(`fact${perFile.push(value) - 1}`);

    const outputs = wanted.columns.map(([index, column]) => {
      const { name: storedName, type } = stored.columns[index]!;
      const field = byName.get(storedName);
      const as = (value: Sql): Sql => sql`${value} as ${columnAt(index)}`;
      const partition = (file: DataFile): Sql => textOf(file.partition?.get(column.name));
      if (partitioned.has(column.name)) return as(fromText(ofFile(partition), column.type));
      if (files.some(({ counter }) => counter?.name === column.name)) {
        const what = `read the index "${column.name}", which pandas kept only in the footer of ${table.pin.uri}`;
        throw notOnSpark(what, 'Write the file with index=True');
      }
      if (!field || field.type.kind === 'null') return as(sql`null::${sparkType(column.type)}`);
      if (sourceOf(table.pin).types === 'written' && holdsInt96(field.type) && !files.every((file) => file.bySpark)) {
        const what = `read the nanoseconds that another writer's INT96 may hold in the column "${column.name}" of ${table.pin.uri}`;
        throw notOnSpark(what, 'Exclude the column');
      }
      return as(fromStored(columnAt(read.push(field) - 1), field.type, type));
    });
    if (wanted.position) {
      const first = ofFile((file) => sql`${literal(offsets.get(file.path)!)}::bigint`);
      // A task reads a block of a file in order.
      outputs.push(
        sql`${first} + row_number() over (partition by ${first} order by block, in_task) - 1 as ${POSITION}`,
      );
    }

    const locations = new Set(files.map((file) => file.location));
    const view = viewOf(session, {
      format: 'parquet',
      paths: [...locations].map(exactSparkPath),
      schema: JSON.stringify(readSchema(read)),
      // Folder names then become no columns.
      options: { recursiveFileLookup: 'true' },
    });
    const select = sql`select ${join([...outputs, sql`true as present`])}`;
    const scan = read.length > 0 ? sql`${view} stored(${join(read.map((_, at) => columnAt(at)))})` : view;
    // A snapshot keeps equal files once, and the join gives their rows back once for each.
    if (perFile.length === 0 && locations.size === files.length) return sql`${select} from ${scan}`;
    const facts = files.map(
      (file) => sql`(${join([literal(fileKey(file.location)), ...perFile.map((of) => of(file))])})`,
    );
    const names = join([sql`file`, ...perFile.map((_, at) => name(`fact${at}`))]);
    const order = wanted.position
      ? sql`, input_file_block_start() as block, monotonically_increasing_id() as in_task`
      : sql``;
    return sql`${select} from (select *, ${CURRENT_FILE} as file${order} from ${scan})
      join (values ${join(facts)}) facts(${names}) using (file)`;
  }

  const paths = new Set((wanted.files ?? table.files).map(({ path }) => path));
  const groups = stored.groups.map(({ fields, files }) => ({
    fields,
    files: files.filter(({ path }) => paths.has(path)),
  }));
  const selects = groups.filter(({ files }) => files.length > 0).map(selectFrom);
  if (selects.length > 0) return sql`(${join(selects, sql` union all `)})`;
  const nulls = wanted.columns.map(([at, { type }]) => sql`null::${sparkType(type)} as ${columnAt(at)}`);
  return sql`(select ${join([...nulls, sql`0::bigint as ${POSITION}`])} where false)`;
}

function textOf(text: string | null | undefined): Sql {
  return typeof text === 'string' ? literal(text) : sql`null::string`;
}
