import { join, literal, sql, type Sql } from '#engine';
import { isNested, isNumeric, type DataType } from '#model';
import { field, unlessNull } from '#query';
import { eachItem } from './expressions.js';

/** A value as text, for two types with no better common form. A nested value is written as JSON without spaces. */
export function asText(value: Sql, type: DataType): Sql {
  switch (type.kind) {
    case 'text':
      return value;
    case 'binary':
      return sql`coalesce(try(decode(${value})), ${value}::varchar)`;
    case 'timestamp': {
      const text = type.wide ? wideTimestampText(value) : sql`${value}::varchar`;
      return type.zoned ? sql`(${text} || '+00')` : text;
    }
    case 'list': {
      const items = eachItem(value, (item) => asJson(item, type.element));
      return sql`('[' || array_to_string(${items}, ',') || ']')`;
    }
    case 'map': {
      const entries = eachItem(
        sql`map_entries(${value})`,
        (entry) =>
          sql`${quoted(asText(sql`${entry}['key']`, type.key))} || ':' || ${asJson(sql`${entry}['value']`, type.value)}`,
      );
      return sql`('{' || array_to_string(list_sort(${entries}), ',') || '}')`;
    }
    case 'struct': {
      const members = type.fields.map(
        (inner, index) =>
          sql`${literal(`${JSON.stringify(inner.name)}:`)} || ${asJson(field(value, index), inner.type)}`,
      );
      return unlessNull(value, sql`'{' || concat_ws(',', ${join(members)}) || '}'`);
    }
    default:
      return sql`${value}::varchar`;
  }
}

function asJson(value: Sql, type: DataType): Sql {
  const text = asText(value, type);
  const bare = isNested(type) || isNumeric(type) || type.kind === 'boolean';
  return sql`coalesce(${bare ? text : quoted(text)}, 'null')`;
}

function quoted(text: Sql): Sql {
  return sql`to_json(${text})::varchar`;
}

function wideTimestampText(nanos: Sql): Sql {
  const fraction = sql`((${nanos} % 1000000000 + 1000000000) % 1000000000)`;
  const seconds = sql`try(make_timestamp(((${nanos} - ${fraction}) // 1000)::bigint))::varchar`;
  const places = sql`rtrim(rtrim('.' || lpad(${fraction}::varchar, 9, '0'), '0'), '.')`;
  return sql`coalesce(${seconds} || ${places}, ${nanos}::varchar)`;
}
