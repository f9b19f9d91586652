import { diffTables, type DiffTablesOptions } from '#diff';
import { name } from '#engine';
import { typeName, type Cell, type DataType, type TableDiff } from '#model';
import type { CaseTable } from './case-tables.js';

/** A diff without what only a copy has: its file and that file's size. */
export const answerOf = ({ left, right, ...diff }: TableDiff) => ({
  ...diff,
  work: undefined,
  sides: [left, right].map((side) => side && { ...side, files: 0, bytes: 0 }),
});

/** The diff inside PostgreSQL, which must be the one that copying gives. */
export async function sameDiff(left: string, right: string, options: DiffTablesOptions = {}) {
  const own = await diffTables(left, right, { engine: 'postgres', ...options });
  const copied = await diffTables(left, right, { ...options, engine: 'duckdb' });
  expect(own.error).toEqual(copied.error);
  expect(answerOf(own)).toEqual(answerOf(copied));
  return own;
}

const quoted = (text: string) => `'${text.replaceAll("'", "''")}'`;

/** Throws for a type that PostgreSQL lacks. */
function postgresType(type: DataType): string {
  const plain = { null: 'boolean', boolean: 'boolean', text: 'text', binary: 'bytea', uuid: 'uuid', date: 'date' };
  if (type.kind in plain) return plain[type.kind as keyof typeof plain];
  if (type.kind === 'integer')
    return (
      { 16: 'int2', 32: 'int4', 64: 'int8' }[Math.max(16, type.signed ? type.bits : type.bits * 2)] ?? 'numeric(20)'
    );
  if (type.kind === 'float') return type.bits === 64 ? 'float8' : 'float4';
  if (type.kind === 'decimal') return `numeric(${type.precision}, ${type.scale})`;
  if (type.kind === 'time') return 'time';
  if (type.kind === 'timestamp') return type.zoned ? 'timestamptz' : 'timestamp';
  if (type.kind === 'list' && type.element.kind !== 'list') return `${postgresType(type.element)}[]`;
  throw new Error(`PostgreSQL cannot hold ${typeName(type)}`);
}

function postgresValue(cell: Cell, type: DataType): string {
  if (cell === null) return 'null';
  if (type.kind === 'list')
    return `array[${(cell as Cell[]).map((item) => postgresValue(item, type.element)).join()}]::${postgresType(type)}`;
  const text = String(cell as string);
  if (text.includes('\0')) throw new Error('PostgreSQL cannot hold U+0000');
  if (type.kind.startsWith('time') && /\.\d{6}0*[1-9]/.test(text))
    throw new Error('PostgreSQL cannot hold nanoseconds');
  return quoted(type.kind === 'binary' ? text.replace('0x', '\\x') : text);
}

/** The statements that load one side of a case. */
export function loading(table: string, { columns, rows }: CaseTable): string {
  const declared = columns.map((column) => `${name(column.name).compile().text} ${postgresType(column.type)}`);
  const values = rows.map((row) => `(${row.map((cell, index) => postgresValue(cell, columns[index]!.type)).join()})`);
  return `create table ${table} (${declared.join()}); ${rows.length > 0 ? `insert into ${table} values ${values.join()};` : ''}`;
}
