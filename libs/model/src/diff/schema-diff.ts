import { partsOf, typeName, type DataType, type Field } from '../data-type.js';
import type { SchemaDiff } from '../table-diff.js';

/** Columns are matched by their exact names. The order of columns and of struct fields is no difference. */
export function diffSchemas(left: Field[], right: Field[]): SchemaDiff {
  const before = typesByName(left);
  const after = typesByName(right);
  return {
    added: right.filter(({ name }) => !before.has(name)).map(summaryOf),
    removed: left.filter(({ name }) => !after.has(name)).map(summaryOf),
    retyped: right.flatMap(({ name, type }) => {
      const from = before.get(name);
      return from && isRetyped(from, type) ? [{ name, from: typeName(from), to: typeName(type) }] : [];
    }),
  };
}

export function summaryOf({ name, type }: Field): { name: string; type: string } {
  return { name, type: typeName(type) };
}

export function sameType(left: DataType, right: DataType): boolean {
  return agree(left, right, () => false);
}

/** The type NULL is what a writer gives a column or field that has no values, so it differs from no other. */
export function isRetyped(from: DataType, to: DataType): boolean {
  return !agree(from, to, ({ kind }) => kind === 'null');
}

function agree(left: DataType, right: DataType, fitsAny: (type: DataType) => boolean): boolean {
  if (fitsAny(left) || fitsAny(right)) return true;
  if (left.kind !== right.kind) return false;
  const [parts, others] = [partsOf(left), typesByName(partsOf(right))];
  if (parts.length === 0) return typeName(left) === typeName(right);
  return (
    parts.length === others.size &&
    parts.every(({ name, type }) => {
      const other = others.get(name);
      return other !== undefined && agree(type, other, fitsAny);
    })
  );
}

/** A column of a table that declares no schema, as far as its type is its writer's guess. */
export interface GuessedField extends Field {
  /** It has rows, and is NULL in all of them. */
  blank?: boolean;
  /** Another type that holds all its values, and that some of its files have. */
  alternative?: DataType;
}

/** The type under which a column is compared with its namesake. Where it has no values, any type is as true as its own. */
export function typeBeside(own: GuessedField, other: GuessedField | undefined): DataType {
  if (!other || other.type.kind === 'null' || sameType(own.type, other.type)) return own.type;
  if (own.blank) return other.blank ? { kind: 'null' } : other.type;
  return own.alternative && !other.blank && sameType(own.alternative, other.type) ? own.alternative : own.type;
}

function typesByName(fields: Field[]): Map<string, DataType> {
  return new Map(fields.map(({ name, type }) => [name, type]));
}
