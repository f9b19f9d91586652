import { sql, type Sql } from '#engine';
import { isExactNumber, isNested, isWideDecimal, type DataType, type Form, type Leaf, type ScalarType } from '#model';
import type { Dialect } from './dialect.js';
import { field, unlessNull } from './expressions.js';

/**
 * A value of `type` in `form`, where the engine's equality and the dialect's `sortKey` are those of the diff. A map becomes the sorted
 * list of its entries. A value that needs no change is returned itself.
 */
export function canonical(value: Sql, type: DataType, form: Form, dialect: Dialect): Sql {
  if (type.kind === 'null') return sql`null::${dialect.typeOf(form)}`;
  if (type.kind === 'list' && form.kind === 'list') {
    let changed = false;
    const list = dialect.eachItem(value, (item) => {
      const result = canonical(item, type.element, form.element, dialect);
      changed = result !== item;
      return result;
    });
    return changed ? list : value;
  }
  if (type.kind === 'map' && form.kind === 'map') {
    const entries = dialect.eachItem(sql`map_entries(${value})`, (entry) =>
      dialect.struct([
        canonical(sql`${entry}['key']`, type.key, form.key, dialect),
        canonical(sql`${entry}['value']`, type.value, form.value, dialect),
      ]),
    );
    return dialect.sortEntries(entries, form.key);
  }
  if (type.kind === 'struct' && form.kind === 'struct') {
    const sources = type.fields.map((_, index) => field(value, index));
    const fields = form.fields.map((wanted) => {
      const index = type.fields.findIndex(({ name }) => name === wanted.name);
      return canonical(sources[index] ?? sql`null`, type.fields[index]?.type ?? { kind: 'null' }, wanted.form, dialect);
    });
    return fields.every((result, index) => result === sources[index])
      ? value
      : unlessNull(value, dialect.struct(fields));
  }
  if (isNested(type) || isNested(form) || form.kind === 'text') return dialect.asText(value, type);
  return canonicalLeaf(value, type, form, dialect);
}

function canonicalLeaf(value: Sql, type: ScalarType, form: Leaf, dialect: Dialect): Sql {
  if (form.kind === 'mixed') {
    const parts = isExactNumber(type)
      ? dialect.nearestDouble(value, type)
      : [sql`${value}::double`, sql`null::${dialect.typeOf({ kind: 'text' })}`];
    return unlessNull(value, dialect.struct(parts));
  }
  if (form.kind === 'decimal' && isWideDecimal(form) && isExactNumber(type))
    return dialect.unscaled(value, type, form.scale);
  if (form.kind === 'timestamp' && form.wide) return dialect.nanos(value, type);
  if (form.kind === 'interval') return dialect.intervalParts?.(value) ?? intervalParts(value);
  const target = dialect.scalarType(form);
  return target.compile().text === dialect.scalarType(type).compile().text ? value : sql`${value}::${target}`;
}

// DuckDB takes a month for 30 days and a day for 24 hours; as months, days and microseconds they stay apart.
function intervalParts(value: Sql): Sql {
  const months = sql`year(${value}) * 12 + month(${value})`;
  const micros = sql`(hour(${value}) * 60 + minute(${value})) * 60000000 + microsecond(${value})`;
  return unlessNull(value, sql`[${months}, day(${value}), ${micros}]`);
}
