import { createHash } from 'node:crypto';
import { Lineage } from '#causes';
import type { UnsavedNode } from '#history';
import { readLineage, sqlOf, steadySqlOf, type SqlInput } from '#logic';
import { groupBy, knownLineage, type ColumnLineage, type ColumnRef } from '#model';

/**
 * Gives each record its column lineage: the one that the run describes, or else its SQL's. What was read from SQL is
 * taken from the baseline while the SQL and the columns are the same, so most runs never load the parser.
 */
export async function withLineage(
  records: readonly UnsavedNode[],
  baseline: ReadonlyMap<string, UnsavedNode>,
  tableColumns: (record: UnsavedNode) => string[] | undefined = snapshotColumns,
): Promise<UnsavedNode[]> {
  const graph = new Lineage(
    records.map((record) => ({ name: record.name, dependsOn: record.node.dependsOn ?? [], record })),
  );
  const known = new Map(records.map((record) => [record.name, record]));
  const inputOf = (name: string): SqlInput => {
    const [own, earlier] = [known.get(name), baseline.get(name)];
    const record = own ?? earlier;
    const columns =
      (own && tableColumns(own)) ?? selectedColumns(own) ?? snapshotColumns(earlier) ?? selectedColumns(earlier);
    return { node: name, relation: record?.node.relation, table: record?.node.table, columns };
  };
  for (const { name, dependsOn, record } of graph.inOrder()) {
    const inputs = [...new Set(dependsOn)].filter((input) => input !== name).map(inputOf);
    known.set(name, {
      ...record,
      lineage: await lineageOf(record, tableColumns(record), inputs, baseline.get(name)?.lineage),
    });
  }
  return [...known.values()];
}

function snapshotColumns(record: UnsavedNode | undefined): string[] | undefined {
  return record?.snapshot?.side.columns.map(({ name }) => name);
}

/** A view has those that its SQL selects. A described lineage may list only some. */
function selectedColumns(record: UnsavedNode | undefined): string[] | undefined {
  const lineage = knownLineage(record?.lineage);
  return lineage?.basis === 'sql' ? lineage.columns.map(({ name }) => name) : undefined;
}

async function lineageOf(
  { node }: UnsavedNode,
  own: string[] | undefined,
  inputs: SqlInput[],
  before: ColumnLineage | null | undefined,
): Promise<ColumnLineage | null> {
  const sql = sqlOf(node);
  const described = node.lineage && asSpelt(node.lineage, inputs, own);
  if (sql === undefined || node.lineage?.rows) return described ?? null;
  // A table's path may hold the date of the run.
  const facts = [steadySqlOf(node), node.dialect, own, described, inputs.map((each) => [each.node, each.columns])];
  const hash = createHash('sha256').update(JSON.stringify(facts)).digest('hex').slice(0, 32);
  if (before?.hash === hash) return before;
  const read = await readLineage({ sql, dialect: node.dialect, inputs }, own);
  // Many producers describe values alone.
  if (described) return { ...described, rows: read?.rows ?? [], hash };
  return { basis: 'sql', columns: [], rows: [], ...read, hash };
}

/** With the tables' own spelling of each name. A field such as `address.zip` counts as its column. */
function asSpelt(
  { columns, rows = [] }: NonNullable<UnsavedNode['node']['lineage']>,
  inputs: SqlInput[],
  own: string[] | undefined,
): ColumnLineage {
  const spelt = (name: string, names: string[] = []): string =>
    names.includes(name)
      ? name
      : ([name, name.replace(/\..*/, '')].flatMap((wanted) =>
          names.filter((each) => each.toLowerCase() === wanted.toLowerCase()),
        )[0] ?? name);
  const refs = (given: ColumnRef[]): ColumnRef[] => {
    const all = given.map(({ node, column }) => ({
      node,
      column: spelt(column, inputs.find((input) => input.node === node)?.columns),
    }));
    return [...new Map(all.map((ref) => [JSON.stringify(ref), ref])).values()];
  };
  const byName = groupBy(columns, ({ name }) => spelt(name, own));
  return {
    basis: 'described',
    columns: [...byName].map(([name, parts]) => ({ name, from: refs(parts.flatMap(({ from }) => from)) })),
    rows: refs(rows),
  };
}
