import { createWriteStream } from 'node:fs';
import { rm } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { isDeepStrictEqual } from 'node:util';
import { exactPath, join, literal, sql, type Engine, type Sql } from '#engine';
import { DriftlineError, type DataType, type Field } from '#model';
import { toStored, writeExtract } from '../../database/extract.js';
import { columnAt, engineType, fieldAt } from '../../types/engine-type.js';
import { trinoPages } from './trino-client.js';
import { trinoTable, type TrinoPin } from './trino-table.js';

const DEFAULT_LINE_BYTES = 2 ** 24;

/** One query gives every row, with each scalar as text. They pass through a file of JSON lines. */
export async function extractTrino(engine: Engine, pin: TrinoPin, output: string): Promise<void> {
  const download = `${output}.json`;
  const { address, from, columns } = await trinoTable(engine, pin);
  let longest = DEFAULT_LINE_BYTES;
  async function* lines(): AsyncGenerator<string> {
    const query = sql`select ${join(columns.map(({ texts }) => texts))} from ${from}`;
    for await (const { rows } of trinoPages(address, query, engine.signal)) {
      const records = rows.map((row) => Object.fromEntries(row.map((cell, at) => [`c${at}`, cell])));
      const page = records.map((record) => `${JSON.stringify(record)}\n`).join('');
      longest = Math.max(longest, Buffer.byteLength(page));
      yield page;
    }
  }
  try {
    await pipeline(lines(), createWriteStream(download));
    const fields = fieldsOf(columns);
    if (!isDeepStrictEqual(fields, fieldsOf((await trinoTable(engine, pin)).columns)))
      throw new DriftlineError('snapshot_superseded', `${pin.uri} changed its columns while it was read. Try again.`);
    const types = fields.map(
      ({ type }, at) => sql`${columnAt(at)}: ${literal(engineType(spelledType(type)).compile().text)}`,
    );
    const source = sql`read_json(${exactPath(download)}, format = 'newline_delimited', hive_partitioning = false,
      columns = {${join(types)}}, maximum_object_size = ${literal(longest)}) source`;
    const values = fields.map(({ type }, at) => ({
      stored: toStored(parsed(sql`source.${columnAt(at)}`, type), type),
    }));
    await writeExtract(engine, output, { columns: fields, ordered: false, warnings: [] }, values, source);
  } finally {
    await rm(download, { force: true });
  }
}

const fieldsOf = (columns: Field[]): Field[] => columns.map(({ name, type }) => ({ name, type }));

function entryOf(map: Extract<DataType, { kind: 'map' }>): DataType {
  return { kind: 'struct', fields: (['key', 'value'] as const).map((name) => ({ name, type: map[name] })) };
}

function spelledType(type: DataType): DataType {
  switch (type.kind) {
    case 'list':
      return { kind: 'list', element: spelledType(type.element) };
    case 'map':
      return { kind: 'list', element: spelledType(entryOf(type)) };
    case 'struct':
      return { kind: 'struct', fields: type.fields.map((field) => ({ ...field, type: spelledType(field.type) })) };
    default:
      return { kind: 'text' };
  }
}

/** From a `spelled` value to the `engineType` of `type`. */
function parsed(text: Sql, type: DataType): Sql {
  const items = (element: DataType): Sql => sql`list_transform(${text}, lambda item: ${parsed(sql`item`, element)})`;
  switch (type.kind) {
    case 'list':
      return items(type.element);
    case 'map':
      return sql`map_from_entries(${items(entryOf(type))})`;
    case 'struct': {
      const fields = type.fields.map(
        (field, at) =>
          sql`${fieldAt(at)} := ${parsed(sql`struct_extract_at(${text}, ${literal(at + 1)})`, field.type)}`,
      );
      return sql`case when ${text} is not null then struct_pack(${join(fields)}) end`;
    }
    case 'binary':
      return sql`from_hex(${text})`;
    case 'date':
      return sql`(date '1970-01-01' + ${text}::integer)`;
    case 'time': {
      const whole = sql`time '00:00:00' + to_seconds(${text}::bigint // 1000000000)`;
      return sql`((${whole})::varchar || '.' || right('00000000' || ${text}, 9))::${engineType(type)}`;
    }
    case 'timestamp':
      return type.wide ? sql`${text}::hugeint` : sql`make_timestamp((${text}::hugeint // 1000)::bigint)`;
    case 'float':
      return sql`${text}::double::${engineType(type)}`;
    default:
      return sql`${text}::${engineType(type)}`;
  }
}
