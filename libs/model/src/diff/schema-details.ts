import { partsOf, typeName, type DataType, type Field } from '../data-type.js';
import type { SchemaDiff } from '../table-diff.js';
import { groupBy } from '../groups.js';
import { isNested } from './form.js';
import type { Side } from './plan.js';
import { isRetyped, sameType } from './schema-diff.js';

export interface FieldStorage {
  /** A column's name, then those of struct fields, `element` for a list's, and `key` or `value` for a map's. */
  path: string[];
  nullability: 'nullable' | 'required';
  physicalType?: string;
  logicalType?: string;
  timeZone?: string;
}

type Details = Pick<SchemaDiff, 'nested' | 'storage'>;

const ASPECTS = ['physicalType', 'logicalType', 'nullability', 'timeZone'] as const;

/** What changed inside columns, and in how they are stored. Both tables have their columns under the right names. */
export function schemaDetails({ left, right }: Record<Side, { columns: Field[]; storage?: FieldStorage[] }>): Details {
  const nested: NonNullable<Details['nested']> = [];
  const storage: NonNullable<Details['storage']> = [];
  const [storedBefore, storedAfter] = [lookUpIn(left.storage), lookUpIn(right.storage)];

  function visit(path: string[], from: DataType | undefined, to: DataType | undefined): void {
    const opens = from && to && isNested(from) && from.kind === to.kind;
    const retyped = !opens && !(from && to && sameType(from, to));
    if (retyped && path.length > 1 && (!from || !to || isRetyped(from, to))) {
      nested.push({ path: pathText(path), from: from ? typeName(from) : null, to: to ? typeName(to) : null });
    }
    for (const aspect of retyped ? (['nullability'] as const) : ASPECTS) {
      const [before, after] = [storedBefore(path, aspect), storedAfter(path, aspect)];
      if (before && after && before !== after) storage.push({ path: pathText(path), aspect, from: before, to: after });
    }
    if (opens) visitAll(path, partsOf(from), partsOf(to));
  }

  function visitAll(parents: string[], from: Field[], to: Field[]): void {
    const [before, after] = [from, to].map((fields) => new Map(fields.map(({ name, type }) => [name, type])));
    for (const name of new Set([...after!.keys(), ...before!.keys()])) {
      visit([...parents, name], before!.get(name), after!.get(name));
    }
  }

  visitAll([], left.columns, right.columns);
  return { ...(nested.length > 0 && { nested }), ...(storage.length > 0 && { storage }) };
}

/** Where a table's files disagree, an aspect lists all that they have. */
function lookUpIn(storage: FieldStorage[] = []): (path: string[], aspect: (typeof ASPECTS)[number]) => string {
  const byPath = groupBy(storage, ({ path }) => JSON.stringify(path));
  return (path, aspect) =>
    [...new Set(byPath.get(JSON.stringify(path))?.flatMap((entry) => entry[aspect] ?? []))].sort().join(', ');
}

function pathText(path: string[]): string {
  return path.map((step) => (/[."]/.test(step) ? `"${step.replaceAll('"', '""')}"` : step)).join('.');
}
