import { join, literal, name, sql, zip, type Engine, type Sql } from '#engine';
import { LOCAL_DIALECT, readValues } from '#engines';
import { cellOf, commonForm, formOf, requireKey, type DataType, type Orphans } from '#model';
import { all, canonical } from '#query';
import { columnAt, readError, type Table } from '#sources';

const SAMPLES = 5;
const MAX_SAMPLE_LENGTH = 60;

export interface KeyedTable {
  table: Table;
  key: string[];
}

/**
 * The child's rows whose key no row of the parent has. Keys are equal as in a diff, whatever their types' widths.
 * A key with a NULL in it refers to nothing, and so is no orphan.
 */
export async function findOrphans(engine: Engine, child: KeyedTable, parent: KeyedTable): Promise<Orphans> {
  const [own, theirs] = [keyColumns(child), keyColumns(parent)];
  const parts = zip(own, theirs).map(([{ value, type }, other], index) => {
    const [form, shownForm] = [commonForm(type, other.type), formOf(type)];
    return {
      shownForm,
      present: sql`${value} is not null`,
      shown: sql`${canonical(value, type, shownForm, LOCAL_DIALECT)} as ${name(`shown${index}`)}`,
      inChild: sql`${canonical(value, type, form, LOCAL_DIALECT)} as ${name(`child${index}`)}`,
      inParent: sql`${canonical(other.value, other.type, form, LOCAL_DIALECT)} as ${name(`parent${index}`)}`,
      match: sql`${name(`child${index}`)} = ${name(`parent${index}`)}`,
    };
  });
  const shown = join(parts.map((_, index) => name(`shown${index}`)));
  try {
    const found = await readValues(
      engine,
      sql`
        select ${shown}, count(*) over () as keys, sum(count(*)) over () as rows
        from (
          select ${join(parts.flatMap((part) => [part.shown, part.inChild]))} from ${child.table.relation()}
          where ${all(parts.map(({ present }) => present))})
        anti join (select ${join(parts.map(({ inParent }) => inParent))} from ${parent.table.relation()})
          on ${all(parts.map(({ match }) => match))}
        group by ${shown} order by ${shown} limit ${literal(SAMPLES)}`,
    );
    return {
      rows: Number(found[0]?.['rows'] ?? 0),
      keys: Number(found[0]?.['keys'] ?? 0),
      samples: found.map((row) =>
        parts.map(({ shownForm }, index) => cellOf(row[`shown${index}`] ?? null, shownForm, MAX_SAMPLE_LENGTH)),
      ),
    };
  } catch (error) {
    throw readError([child.table, parent.table], error);
  }
}

function keyColumns({ table: { pin, columns }, key }: KeyedTable): { value: Sql; type: DataType }[] {
  requireKey(key, { uri: pin.uri, columns });
  const all = columns.map(({ name, type }, index) => ({ name, type, value: columnAt(index) }));
  return key.flatMap((wanted) => all.filter((column) => column.name === wanted));
}
