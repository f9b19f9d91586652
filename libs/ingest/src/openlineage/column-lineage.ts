import { z } from 'zod';
import { groupBy, type ColumnRef, type RunNode } from '#model';
import { facet, lenient, Text } from './facets.js';

const InputField = z.object({
  namespace: Text,
  name: Text,
  field: Text,
  transformations: lenient(z.array(z.object({ type: Text, subtype: lenient(Text) }))),
});
type InputField = z.infer<typeof InputField>;

/** A dataset's `columnLineage`. One edge that cannot be read spoils it all, as a missing edge would mislead. */
export const columnLineageFacet = facet({
  fields: z.record(z.string(), z.object({ inputFields: z.array(InputField) })),
  dataset: z.array(InputField).nullish(),
});

/** From a column of an input dataset to a `column` of the output, or with none to its rows. */
export interface Edge {
  dataset: string;
  field: string;
  column?: string;
}

/** The other INDIRECT subtypes, CONDITIONAL and WINDOW, shape one column. */
const CHOOSES_ROWS = /^INDIRECT (JOIN|FILTER|GROUP_BY|SORT)$/i;

export function edgesOf(
  sent: z.infer<typeof columnLineageFacet>,
  nameOf: (field: InputField) => string,
): Edge[] | undefined {
  const edge = (input: InputField, column?: string): Edge => ({ dataset: nameOf(input), field: input.field, column });
  const edges = Object.entries(sent?.fields ?? {}).flatMap(([column, { inputFields }]) =>
    inputFields.flatMap((input) => {
      const ways = input.transformations?.map(({ type, subtype }) => CHOOSES_ROWS.test(`${type} ${subtype}`)) ?? [];
      // The facet's first version has no transformations, and all of its edges are of values.
      return (ways.length > 0 ? ways : [false]).map((isOfRows) =>
        edge(input, isOfRows ? undefined : Text.parse(column)),
      );
    }),
  );
  return edges.length > 0 ? distinct([...edges, ...(sent?.dataset ?? []).map((input) => edge(input))]) : undefined;
}

/** Undefined where there are no edges, or one starts at a dataset that `nodeOf` does not know. */
export function lineageOf(
  edges: Edge[],
  node: string,
  nodeOf: (dataset: string) => string | undefined,
): RunNode['lineage'] {
  if (edges.some(({ dataset }) => nodeOf(dataset) === undefined)) return undefined;
  const refs = (own: Edge[]): ColumnRef[] =>
    distinct(own.map(({ dataset, field }) => ({ node: nodeOf(dataset) ?? '', column: field })));
  const byColumn = groupBy(
    edges.filter(({ dataset }) => nodeOf(dataset) !== node),
    ({ column }) => column,
  );
  const columns = [...byColumn].flatMap(([name, own]) => (name === undefined ? [] : { name, from: refs(own) }));
  const rows = byColumn.get(undefined);
  return columns.length > 0 ? { columns, rows: rows && refs(rows) } : undefined;
}

function distinct<T>(items: T[]): T[] {
  return [...new Map(items.map((item) => [JSON.stringify(item), item])).values()];
}
