import { join, literal, name, sql, type Sql } from '#engine';
import type { Field } from '#model';
import type { SparkSession } from '#spark';
import { columnAt, type DataFile, type StoredTable, type Table } from '#sources';
import { POSITION } from '#query';
import { CURRENT_FILE, exactSparkPath, fileKey } from './paths.js';
import { notOnSpark } from './refusal.js';
import { uniqueName } from './connection.js';
import { fromStored, fromText, holdsInt96, readSchema } from './stored-values.js';
import { sparkType } from './types.js';

interface Wanted {
  columns: number[];
  position: boolean;
}

/** Exactly the table's files, under the types in their footers. Spark lists, infers and merges nothing. */
export async function filesRelation(
  session: SparkSession,
  table: Table,
  stored: StoredTable,
  wanted: Wanted,
): Promise<Sql> {
  let rows = 0;
  const offsets = new Map(table.files.map((file) => [file.path, (rows += file.rows) - file.rows]));

  async function selectFrom({ fields, files }: StoredTable['groups'][number]): Promise<Sql> {
    const byName = new Map(fields.map((field) => [field.name, field]));
    const partitioned = new Set(files.flatMap((file) => [...(file.partition?.keys() ?? [])]));
    const read: Field[] = [];
    const perFile: ((file: DataFile) => Sql)[] = [];
    const ofFile = (value: (file: DataFile) => Sql): Sql => name(`fact${perFile.push(value) - 1}`);

    const outputs = wanted.columns.map((index) => {
      const column = table.columns[index]!;
      const { name: storedName, type } = stored.columns[index]!;
      const field = byName.get(storedName);
      const as = (value: Sql): Sql => sql`${value} as ${columnAt(index)}`;
      if (partitioned.has(column.name)) {
        return as(
          fromText(
            ofFile((file) => textOf(file.partition?.get(column.name))),
            column.type,
          ),
        );
      }
      if (files.some(({ counter }) => counter?.name === column.name)) {
        const what = `read the index "${column.name}", which pandas kept only in the footer of ${table.pin.uri}`;
        throw notOnSpark(what, 'Write the file with index=True');
      }
      if (!field || field.type.kind === 'null') return as(sql`null::${sparkType(column.type)}`);
      if (table.pin.format === 'parquet' && holdsInt96(field.type) && !files.every((file) => file.bySpark)) {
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

    const view = uniqueName('files');
    const locations = new Set(files.map((file) => file.location));
    await session.createView(view, {
      format: 'parquet',
      paths: [...locations].map(exactSparkPath),
      schema: JSON.stringify(readSchema(read)),
      // Folder names then become no columns.
      options: { recursiveFileLookup: 'true' },
    });
    const select = sql`select ${join([...outputs, sql`true as present`])}`;
    const scan = read.length > 0 ? sql`${name(view)} stored(${join(read.map((_, at) => columnAt(at)))})` : name(view);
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

  const selects = [];
  for (const group of stored.groups) selects.push(await selectFrom(group));
  if (selects.length > 0) return sql`(${join(selects, sql` union all `)})`;
  const nulls = wanted.columns.map((at) => sql`null::${sparkType(table.columns[at]!.type)} as ${columnAt(at)}`);
  return sql`(select ${join([...nulls, sql`0::bigint as ${POSITION}`])} where false)`;
}

function textOf(text: string | null | undefined): Sql {
  return typeof text === 'string' ? literal(text) : sql`null::string`;
}
