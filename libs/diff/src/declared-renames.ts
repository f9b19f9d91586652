import { partsOf, type DataType, type Field } from '#model';
import type { Column } from '#sources';

export interface Rename {
  from: string;
  to: string;
}

/**
 * The columns that have one id under two names, as Delta's column mapping tells. A rename onto the name of a column
 * that was dropped is left out, since the left side would then have that name twice.
 */
export function declaredRenames(left: readonly Column[], right: readonly Column[]): Rename[] {
  const names = new Map(right.map(({ id, name }) => [id, name]));
  let renames = left.flatMap(({ id, name: from }) => {
    const to = id === undefined ? undefined : names.get(id);
    return to === undefined || to === from ? [] : [{ from, to }];
  });
  for (;;) {
    const staying = new Set(left.map(({ name }) => name).filter((name) => !renames.some(({ from }) => from === name)));
    if (!renames.some(({ to }) => staying.has(to))) return renames;
    renames = renames.filter(({ to }) => !staying.has(to));
  }
}

/** The option `map` with the declared renames added. Those give way, all together, to a `map` that names any of them. */
export function withDeclaredRenames(
  left: readonly Column[],
  right: readonly Column[],
  given: Record<string, string> = {},
): { renames: Rename[]; map: Record<string, string> } {
  const mapped = new Set(Object.entries(given).flat());
  const declared = declaredRenames(left, right);
  const renames = declared.some(({ from, to }) => mapped.has(from) || mapped.has(to)) ? [] : declared;
  return { renames, map: { ...Object.fromEntries(renames.map(({ from, to }) => [from, to])), ...given } };
}

/**
 * The left table with each struct field that was renamed under its right name, and those renames as paths. An engine
 * knows a field by its place, so the rows need no change.
 */
export function withRenamedFields<T extends { columns: Column[] }>(
  left: T,
  right: readonly Column[],
): { table: T; renames: Rename[] } {
  const renames: Rename[] = [];
  const byId = new Map(right.map((column) => [column.id, column]));

  function renamedType(from: Column, to: Column | undefined): DataType {
    const { type } = from;
    if (from.idType === undefined || to?.type.kind !== type.kind) return type;
    const [before, after] = [partsWithIds(from), partsWithIds(to)];
    const own = declaredRenames(before, after);
    const parts = before.map((part): Field => {
      const name = own.find((rename) => rename.from === part.name)?.to ?? part.name;
      const paths = { from: `${from.name}.${part.name}`, to: `${to.name}.${name}` };
      if (name !== part.name) renames.push(paths);
      const match = after.find(({ id }) => id === part.id);
      return { name, type: renamedType({ ...part, name: paths.from }, match && { ...match, name: paths.to }) };
    });
    const [first, second] = parts;
    if (type.kind === 'list' && first) return { ...type, element: first.type };
    if (type.kind === 'map' && first && second) return { ...type, key: first.type, value: second.type };
    return type.kind === 'struct' ? { ...type, fields: parts } : type;
  }

  const columns = left.columns.map((column) => ({ ...column, type: renamedType(column, byId.get(column.id)) }));
  return { table: renames.length > 0 ? { ...left, columns } : left, renames };
}

function partsWithIds({ type, idType }: Column): Column[] {
  const ids = idType ? partsOf(idType) : [];
  return partsOf(type).map((part, index) => ({ ...part, id: ids[index]?.name, idType: ids[index]?.type }));
}
