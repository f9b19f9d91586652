import { z } from 'zod';

export const ColumnRef = z.strictObject({
  node: z.string().describe('A node that it depends on.'),
  column: z.string().describe("A column of that node's table."),
});
export type ColumnRef = z.infer<typeof ColumnRef>;

/** Which columns of a node's inputs go into its own. A node with none is taken to pass columns on by their names. */
export const ColumnLineage = z
  .object({
    /** Whether the run described it, as OpenLineage's facet does, or it was read from the node's SQL. */
    basis: z.enum(['described', 'sql']),
    columns: z.array(
      z.object({
        name: z.string(),
        /** The input columns whose values go into it. */
        from: z.array(ColumnRef),
        /** It is an input column as it was, perhaps under another name. */
        isCopy: z.boolean().optional(),
        /** It depends on the clock or on chance. */
        isVolatile: z.boolean().optional(),
      }),
    ),
    /** The input columns by which rows are joined, filtered, grouped or cut off. They can change every column. */
    rows: z.array(ColumnRef),
    /** A hash of the SQL and the input columns that it was read from. */
    hash: z.string().optional(),
  })
  .meta({ id: 'ColumnLineage' });
export type ColumnLineage = z.infer<typeof ColumnLineage>;

/** SQL that could not be read is stored as a lineage with no columns, so that its hash spares the next run the attempt. */
export function knownLineage(stored: ColumnLineage | null | undefined): ColumnLineage | undefined {
  return stored?.columns.length ? stored : undefined;
}

/** The columns that identify a node's rows, and who said so. */
export const NodeKey = z.object({
  columns: z.array(z.string()),
  from: z.enum(['config', 'run', 'uniqueKey', 'test', 'groupBy']),
});
export type NodeKey = z.infer<typeof NodeKey>;
