import type { ColumnRef, NodeDiff } from '#model';

/** Where a column's values come from, and where they go. */
export interface ColumnPath {
  start: ColumnRef;
  /** The nearest first. */
  upstream: ColumnRef[];
  downstream: ColumnRef[];
  /** By node: its columns on the path, and the inputs from which the path comes to it. */
  columns: Map<string, string[]>;
  inputs: Map<string, Set<string>>;
  /** The nodes on the path that have no column lineage, and so were followed by equal names. */
  guessed: string[];
}

interface Link {
  from: ColumnRef;
  to: ColumnRef;
}

/** Undefined where the run has no such node. `nodes` has inputs before their readers. */
export function columnPath(nodes: readonly NodeDiff[], start: ColumnRef): ColumnPath | undefined {
  if (!nodes.some(({ name }) => name === start.node)) return undefined;
  const links = linksOf(nodes);
  const [up, down] = [follow(links, start, 'to', 'from'), follow(links, start, 'from', 'to')];
  const columns = new Map<string, string[]>();
  for (const { node, column } of [start, ...up.found, ...down.found])
    columns.set(node, [...(columns.get(node) ?? []), column]);
  const inputs = new Map<string, Set<string>>();
  for (const { from, to } of [...up.links, ...down.links])
    inputs.set(to.node, (inputs.get(to.node) ?? new Set<string>()).add(from.node));
  const guessed = nodes
    .filter(({ name, lineage, dependsOn }) => !lineage && dependsOn.length > 0 && columns.has(name))
    .map(({ name }) => name);
  return { start, upstream: up.found, downstream: down.found, columns, inputs, guessed };
}

/** Those of either run, as a finding may be about a column that has gone. Undefined where they are not known. */
export function columnsOf({ table, lineage }: NodeDiff): string[] | undefined {
  const known = [table?.right, table?.left, lineage].flatMap((side) => side?.columns.map(({ name }) => name) ?? []);
  return known.length > 0 ? [...new Set(known)] : undefined;
}

function linksOf(nodes: readonly NodeDiff[]): Link[] {
  const held = new Map<string, ReadonlySet<string>>();
  return nodes.flatMap((node): Link[] => {
    const { name, lineage, dependsOn } = node;
    // A node whose columns are not known, such as a view, passes on those of its inputs.
    const own = new Set(columnsOf(node) ?? dependsOn.flatMap((input) => [...(held.get(input) ?? [])]));
    held.set(name, own);
    const edges =
      lineage?.columns ??
      [...own].map((column) => ({
        name: column,
        from: dependsOn.filter((input) => held.get(input)?.has(column)).map((input) => ({ node: input, column })),
      }));
    return edges.flatMap((edge) => edge.from.map((from) => ({ from, to: { node: name, column: edge.name } })));
  });
}

const idOf = ({ node, column }: ColumnRef): string => JSON.stringify([node, column]);

function follow(
  all: Link[],
  start: ColumnRef,
  near: keyof Link,
  far: keyof Link,
): { found: ColumnRef[]; links: Link[] } {
  const leaving = new Map<string, Link[]>();
  for (const link of all) leaving.set(idOf(link[near]), [...(leaving.get(idOf(link[near])) ?? []), link]);
  const seen = new Map([[idOf(start), start]]);
  const links: Link[] = [];
  // A map's iterator also visits what is added on the way.
  for (const id of seen.keys()) {
    for (const link of leaving.get(id) ?? []) {
      links.push(link);
      seen.set(idOf(link[far]), link[far]);
    }
  }
  return { found: [...seen.values()].slice(1), links };
}
