import type { TableDiff } from '#model';

/** As much of a type as it takes to show a value: in a report's JSON, wide numbers are text and a map is a list. */
export type Shape =
  | { kind: 'number' | 'other' }
  | { kind: 'list'; element: Shape }
  | { kind: 'map'; key: Shape; value: Shape }
  | { kind: 'struct'; fields: Map<string, Shape> };

export type Shapes = [before?: Shape, after?: Shape];

const NUMBER = String.raw`U?(?:TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT(?:16)?|DOUBLE|DECIMAL\(\d+,\d+\)|DURATION_\w+`;
const OTHER = String.raw`VARCHAR|BLOB|BOOLEAN|UUID|DATE|TIME\w*|INTERVAL|GEOMETRY|VARIANT|NULL`;
const SCALAR = new RegExp(`^(?:(${NUMBER})|${OTHER})`);
// A type's name does not quote its fields' names, so one ends where a type begins.
const FIELD = new RegExp(String.raw`^(.*?) (?=(?:STRUCT|MAP)\(|(?:${NUMBER}|${OTHER})(?:\[\])*(?:, |\)))`, 's');

/** Reads a type's name, such as `STRUCT(id BIGINT)[]`, which is all that a saved report has of it. */
export function shapeOf(typeName: string): Shape {
  let rest = typeName;
  function take(pattern: RegExp): RegExpExecArray | null {
    const found = pattern.exec(rest);
    rest = rest.slice(found?.[0].length ?? 0);
    return found;
  }
  function type(): Shape {
    let shape = element();
    while (take(/^\[\]/)) shape = { kind: 'list', element: shape };
    take(/^, /);
    return shape;
  }
  function element(): Shape {
    if (take(/^MAP\(/)) {
      const [key, value] = [type(), type()];
      take(/^\)/);
      return { kind: 'map', key, value };
    }
    if (!take(/^STRUCT\(/)) return { kind: take(SCALAR)?.[1] ? 'number' : 'other' };
    const fields = new Map<string, Shape>();
    for (let field; !take(/^\)/) && (field = take(FIELD));) fields.set(field[1] ?? '', type());
    return { kind: 'struct', fields };
  }
  return type();
}

/** The names of each column's type on the left and on the right, by its name on the right. */
export function columnTypes({ left, right, schema }: TableDiff): Map<string, [string, string]> {
  const before = new Map([
    ...(left?.columns ?? []).map(({ name, type }) => [name, type] as const),
    ...schema.retyped.map(({ name, from }) => [name, from] as const),
  ]);
  return new Map(right?.columns.map(({ name, type }) => [name, [before.get(name) ?? type, type]]));
}

export function columnShapes(diff: TableDiff): Map<string, Shapes> {
  return new Map([...columnTypes(diff)].map(([name, [from, to]]) => [name, [shapeOf(from), shapeOf(to)]]));
}

export const fieldShape = (shape: Shape | undefined, name: string): Shape | undefined =>
  shape?.kind === 'struct' ? shape.fields.get(name) : undefined;
