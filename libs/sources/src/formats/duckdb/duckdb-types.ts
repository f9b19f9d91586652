import { DuckDBTypeId as Id, type DuckDBType, type DuckDBUnionType } from '@duckdb/node-api';
import { join, literal, sql, type Sql } from '#engine';
import type { DataType } from '#model';
import { convert, type Decoder } from '../../types/convert.js';
import { parquetDecoder } from '../../stored/decode.js';
import { fieldAt } from '../../types/engine-type.js';
import { storedType } from '../../database/extract.js';

const integer = (bits: 8 | 16 | 32 | 64 | 128, signed: boolean): DataType => ({ kind: 'integer', bits, signed });

const SCALARS: Partial<Record<Id, DataType>> = {
  [Id.BOOLEAN]: { kind: 'boolean' },
  [Id.TINYINT]: integer(8, true),
  [Id.SMALLINT]: integer(16, true),
  [Id.INTEGER]: integer(32, true),
  [Id.BIGINT]: integer(64, true),
  [Id.HUGEINT]: integer(128, true),
  [Id.UTINYINT]: integer(8, false),
  [Id.USMALLINT]: integer(16, false),
  [Id.UINTEGER]: integer(32, false),
  [Id.UBIGINT]: integer(64, false),
  [Id.UHUGEINT]: integer(128, false),
  [Id.FLOAT]: { kind: 'float', bits: 32 },
  [Id.DOUBLE]: { kind: 'float', bits: 64 },
  [Id.BLOB]: { kind: 'binary' },
  [Id.UUID]: { kind: 'uuid' },
  [Id.DATE]: { kind: 'date' },
  [Id.INTERVAL]: { kind: 'interval' },
  [Id.GEOMETRY]: { kind: 'geometry' },
  [Id.TIME]: { kind: 'time', unit: 'us' },
  [Id.TIME_NS]: { kind: 'time', unit: 'ns' },
  // Parquet has no seconds, and DuckDB writes them as microseconds.
  [Id.TIMESTAMP_S]: { kind: 'timestamp', unit: 'us', zoned: false },
  [Id.TIMESTAMP_MS]: { kind: 'timestamp', unit: 'ms', zoned: false },
  [Id.TIMESTAMP]: { kind: 'timestamp', unit: 'us', zoned: false },
  [Id.TIMESTAMP_NS]: { kind: 'timestamp', unit: 'ns', zoned: false },
  [Id.TIMESTAMP_TZ]: { kind: 'timestamp', unit: 'us', zoned: true },
  [Id.TIMESTAMP_TZ_NS]: { kind: 'timestamp', unit: 'ns', zoned: true },
};

export interface DuckdbColumn {
  type: DataType;
  /** The column as an extract stores it. */
  stored: Sql;
  /** False where two values may have one text. */
  exact: boolean;
}

/** How to read a column. Enums, JSON, BIT, BIGNUM and TIMETZ are text; a union is a struct of its tag and members. */
export function duckdbColumn(column: Sql, declared: DuckDBType): DuckdbColumn {
  const decoders = new Map<DataType, (value: Sql) => Sql>();
  let exact = true;

  function decoded(type: DataType, decoder: (value: Sql) => Sql): DataType {
    decoders.set(type, decoder);
    return type;
  }
  function structOf(names: readonly string[], types: readonly DuckDBType[]): Extract<DataType, { kind: 'struct' }> {
    const fields = types.map((type, index) => ({ name: names[index] || String(index + 1), type: typeOf(type) }));
    return { kind: 'struct', fields };
  }
  function typeOf(type: DuckDBType): DataType {
    switch (type.typeId) {
      case Id.DECIMAL:
        return { kind: 'decimal', precision: type.width, scale: type.scale };
      case Id.LIST:
      case Id.ARRAY:
        return { kind: 'list', element: typeOf(type.valueType) };
      case Id.MAP:
        return { kind: 'map', key: typeOf(type.keyType), value: typeOf(type.valueType) };
      case Id.STRUCT:
        return type.entryCount > 0 ? structOf(type.entryNames, type.entryTypes) : { kind: 'text' };
      case Id.UNION: {
        const { fields } = structOf(type.memberTags, type.memberTypes);
        const tagged: DataType = { kind: 'struct', fields: [{ name: '(tag)', type: { kind: 'text' } }, ...fields] };
        return decoded(tagged, (value) => unionAsStruct(value, type));
      }
      case Id.VARIANT:
        exact = false;
        return decoded({ kind: 'text' }, (value) => sql`if(${value} is null, null, ${value}::json)`);
      default:
        return SCALARS[type.typeId] ?? { kind: 'text' };
    }
  }

  const type = typeOf(declared);
  const decode: Decoder = (value, part) => decoders.get(part)?.(value) ?? parquetDecoder('timestamp')(value, part);
  return { type, stored: convert(column, type, storedType(type), decode), exact };
}

function unionAsStruct(value: Sql, { memberTags }: DuckDBUnionType): Sql {
  const parts = [sql`union_tag(${value})`, ...memberTags.map((tag) => sql`union_extract(${value}, ${literal(tag)})`)];
  const fields = parts.map((part, index) => sql`${fieldAt(index)} := ${part}`);
  return sql`(case when ${value} is not null then struct_pack(${join(fields)}) end)`;
}
