import { z } from 'zod';
import { Problem } from './error.js';

/** A value in a report. 64-bit and wider integers, decimals, NaN and the infinities are strings. */
export const Cell = z.json().meta({ id: 'Cell' });
export type Cell = z.infer<typeof Cell>;

export const Row = z.record(z.string(), Cell);
export type Row = z.infer<typeof Row>;
import { VersionName } from './table-pin.js';

/** What a report shows in place of a masked column's value. */
export const MASKED = '***';

const ColumnSummary = z.object({ name: z.string(), type: z.string() });

export const TableSide = z
  .object({
    uri: z.string(),
    format: z.string().describe('Such as `parquet`, `delta`, `iceberg`, `csv`, `duckdb` or `postgres`.'),
    version: VersionName.nullable().describe('A Delta version, or the id of an Iceberg snapshot as text.'),
    rows: z.int(),
    files: z.int(),
    bytes: z.int(),
    /** Of Parquet files. */
    rowGroups: z.int().optional(),
    columns: z.array(ColumnSummary),
  })
  .meta({ id: 'TableSide' });
export type TableSide = z.infer<typeof TableSide>;

export const SchemaDiff = z.object({
  added: z.array(ColumnSummary),
  removed: z.array(ColumnSummary),
  retyped: z.array(z.object({ name: z.string(), from: z.string(), to: z.string() })),
  /** One column under two names. Where only equal values suggest that, it also stays listed as removed and added. */
  renamed: z.array(z.object({ from: z.string(), to: z.string() })).optional(),
  /** What changed inside retyped columns, by paths such as `address.zip`. A field that one side lacks is null there. */
  nested: z.array(z.object({ path: z.string(), from: z.string().nullable(), to: z.string().nullable() })).optional(),
  /** How columns and fields are stored or declared. None of these makes the tables different. */
  storage: z
    .array(
      z.object({
        path: z.string(),
        aspect: z.enum(['physicalType', 'logicalType', 'nullability', 'timeZone']),
        from: z.string(),
        to: z.string(),
      }),
    )
    .optional(),
});
export type SchemaDiff = z.infer<typeof SchemaDiff>;

export function schemaChanged({ added, removed, retyped, renamed = [] }: SchemaDiff): boolean {
  return added.length + removed.length + retyped.length + renamed.length > 0;
}

/** The renames that a table's format recorded. */
export function certainRenames({ removed, renamed = [] }: SchemaDiff): { from: string; to: string }[] {
  return renamed.filter(({ from }) => !removed.some(({ name }) => name === from));
}

export const DiffMode = z.enum(['keyed', 'multiset', 'position']);
export type DiffMode = z.infer<typeof DiffMode>;

export const RowDiff = z.object({
  mode: DiffMode,
  key: z.array(z.string()),
  added: z.int(),
  removed: z.int(),
  changed: z.int(),
  unchanged: z.int(),
  /** The unchanged rows that only a tolerance made equal. */
  withinTolerance: z.int(),
  changedByColumn: z.record(z.string(), z.int()),
  /** For each column whose changes are all tiny: the least power of ten that, as `rtol`, would forgive them. */
  forgivingRtol: z.record(z.string(), z.number()).optional(),
  /** For each compared column outside the key: the percentage of paired rows in which it matches. Not in multiset mode. */
  percentMatching: z.record(z.string(), z.number()).optional(),
  /** In multiset mode: the distinct rows that both sides have, and in different numbers of copies. */
  multiplicityChanged: z.int().optional(),
  /** With no key: columns that are unique on both sides, and so could be one. */
  suggestedKey: z.array(z.string()).optional(),
});
export type RowDiff = z.infer<typeof RowDiff>;

export const Samples = z.object({
  added: z.array(Row),
  removed: z.array(Row),
  /** `before` and `after` hold only the columns that changed. */
  changed: z.array(z.object({ key: Row, before: Row, after: Row })),
});
export type Samples = z.infer<typeof Samples>;

export const Explanation = z.object({
  column: z.string().nullable(),
  pattern: z
    .string()
    .describe(
      '`scaled`, `shifted`, `rounded`, `nulled`, `filled`, `caseChanged`, `trimmed`, `remapped`, `swapped`, `duplicated` or `segment`.',
    ),
  rows: z.int(),
  where: z.object({ column: z.string(), value: Cell }).nullable(),
  message: z.string(),
});
export type Explanation = z.infer<typeof Explanation>;

export const Operation = z.object({
  version: VersionName,
  operation: z.string().nullable(),
  timestamp: z.iso.datetime(),
  /** The writer's own counts, such as `numOutputRows`. */
  metrics: z.record(z.string(), z.number()).optional(),
  /** Such as a predicate. Never stored in the history, and left out when any column is masked. */
  parameters: z.record(z.string(), z.string()).optional(),
});
export type Operation = z.infer<typeof Operation>;

const Extent = z.object({ files: z.int(), rows: z.int(), columns: z.int() });

/** What a diff of rows had to read. Files and rows are summed over both sides. */
export const Work = z.object({
  /** What proved rows equal: a log or a snapshot that names one file twice, a file's bytes, a column chunk's, row hashes. */
  shortcuts: z.array(z.enum(['log', 'bytes', 'chunks', 'hashes'])),
  /** Proved equal without their values, though a key may have been read to see whether it repeats. */
  skipped: Extent,
  decoded: Extent,
});
export type Work = z.infer<typeof Work>;

/** What a diff was told to overlook. */
export const DiffSettings = z.object({
  where: z.string().nullable(),
  exclude: z.array(z.string()),
  /** Null where no values were compared. */
  tolerance: z
    .object({
      /** These three are absent under `decimals`. */
      atol: z.number().optional(),
      rtol: z.number().optional(),
      /** Set where `rtol` is the default: it holds in its place where either side is single precision. */
      singleRtol: z.number().optional(),
      decimals: z.int().optional(),
      /** The columns' own tolerances. */
      columns: z.record(z.string(), z.union([z.number(), z.string()])),
    })
    .nullable(),
});
export type DiffSettings = z.infer<typeof DiffSettings>;

export const TableDiff = z
  .object({
    name: z.string(),
    status: z.enum(['identical', 'different', 'skipped', 'leftOnly', 'rightOnly', 'error']),
    skippedReason: z.string().optional(),
    basis: z.enum(['rows', 'profile', 'metadata']),
    left: TableSide.nullable(),
    right: TableSide.nullable(),
    schema: SchemaDiff,
    /** Absent where nothing was compared, and in a report that release 0.1.0 stored. */
    settings: DiffSettings.optional(),
    rows: RowDiff.nullable(),
    samples: Samples,
    explanations: z.array(Explanation),
    /** The commits that lead from the left version to the right one. */
    operations: z.array(Operation),
    warnings: z.array(Problem),
    error: Problem.nullable(),
    /** The Parquet files that hold every differing row, relative to the report's folder. */
    output: z.object({ leftOnly: z.string(), rightOnly: z.string() }).optional(),
    work: Work.optional(),
    durationMs: z.number().optional(),
  })
  .meta({ id: 'TableDiff' });
export type TableDiff = z.infer<typeof TableDiff>;

/** A diff in which nothing has been compared yet, to be filled in with what is known. */
export function tableDiffOf(known: Pick<TableDiff, 'name' | 'status'> & Partial<TableDiff>): TableDiff {
  const { name, status, ...rest } = known;
  return {
    name,
    status,
    basis: 'metadata',
    left: null,
    right: null,
    schema: { added: [], removed: [], retyped: [] },
    rows: null,
    samples: { added: [], removed: [], changed: [] },
    explanations: [],
    operations: [],
    warnings: [],
    error: null,
    ...rest,
  };
}

/** The columns that a table has, and then those that it only had. */
export function columnNamesOf(table: Pick<TableDiff, 'left' | 'right'> | null): string[] {
  return [...new Set([table?.right, table?.left].flatMap((side) => side?.columns.map(({ name }) => name) ?? []))];
}
