import { z } from 'zod';
import { DiffOptions } from './diff-options.js';
import { Problem } from './error.js';
import { Finding, rankOf, Severity, worstOf } from './finding.js';
import { certainRenames, Row, TableDiff, type SchemaDiff } from './table-diff.js';

const Root = z.object({
  uri: z.string(),
  /** The absolute path of a root on this machine, where `uri` is as it was given. */
  path: z.string().optional(),
  /** What the root's `datapackage.json` says of itself, such as its version and commit. */
  provenance: Row.nullable(),
});
export type Root = z.infer<typeof Root>;

export const ReportOptions = z.object({
  ...DiffOptions.shape,
  /** Only these tables of a dataset. */
  table: z.array(z.string()).optional(),
  /** The name that the one chosen table has on the right. */
  rightTable: z.string().optional(),
  /** Judge each table by the drift rules. */
  rules: z.boolean().optional(),
  /** Under the rules: the change in a table's rows past which it fails, such as `5%`. */
  rowThreshold: z.string().optional(),
  failOn: Severity.optional(),
});
export type ReportOptions = z.infer<typeof ReportOptions>;

const TableStatus = TableDiff.shape.status;

const Changes = z.object({ added: z.int(), removed: z.int(), changed: z.int() });
const Size = z.object({ rows: z.int(), files: z.int(), bytes: z.int() });

/** Sums over the tables. `added`, `removed` and `changed` count rows, and `net` is `right` less `left`. */
const Totals = z.object({
  tables: z.record(TableStatus, z.int()),
  ...Changes.shape,
  columns: Changes,
  left: Size,
  right: Size,
  net: Size,
});

/** What `driftline diff` found: for two tables, or for every table under two roots. */
export const DiffReport = z
  .object({
    reportVersion: z.literal(1),
    status: TableStatus,
    dataset: z.boolean(),
    left: Root,
    right: Root,
    options: ReportOptions,
    tables: z.array(TableDiff),
    totals: Totals.partial({ columns: true, left: true, right: true, net: true }),
    /** Only with the option `rules`. Each finding's `node` is its table. */
    findings: z.array(Finding).optional(),
    /** A fault of the comparison as a whole. A table's own is in its `error`. */
    error: Problem.nullable(),
    driftlineVersion: z.string(),
    createdAt: z.iso.datetime(),
    durationMs: z.number(),
    /** Of the whole process. */
    peakMemoryBytes: z.int(),
  })
  .meta({ title: 'Driftline diff report' });
export type DiffReport = z.infer<typeof DiffReport>;

/** Two tables' diff, with its findings where the rules were asked for. */
export const JudgedTableDiff = TableDiff.extend({ findings: z.array(Finding).optional() }).meta({
  id: 'JudgedTableDiff',
});
export type JudgedTableDiff = z.infer<typeof JudgedTableDiff>;

/** Under the rules, a table may differ as long as no finding is grave enough. */
export function passes({ status, tables, findings, options }: DiffReport): boolean {
  if (findings === undefined || status === 'error') return status === 'identical';
  const allJudged = tables.every((table) => table.status === 'identical' || table.status === 'different');
  return allJudged && rankOf(worstOf(findings)) < rankOf(options.failOn ?? 'fail');
}

export function totalsOfTables(tables: readonly TableDiff[]): z.infer<typeof Totals> {
  const sums = <Part extends string>(
    parts: Part[],
    of: (table: TableDiff, part: Part) => number | undefined,
  ): Record<Part, number> =>
    Object.fromEntries(
      parts.map((part) => [part, tables.reduce((total, table) => total + (of(table, part) ?? 0), 0)]),
    ) as Record<Part, number>;
  const [kinds, sizes] = [Changes.keyof().options, Size.keyof().options];
  return {
    tables: sums(TableStatus.options, ({ status }, wanted) => Number(status === wanted)),
    ...sums(kinds, ({ rows }, kind) => rows?.[kind]),
    columns: sums(kinds, ({ schema }, kind) => columnChangesOf(schema)[kind]),
    left: sums(sizes, ({ left }, size) => left?.[size]),
    right: sums(sizes, ({ right }, size) => right?.[size]),
    net: sums(sizes, ({ left, right }, size) => (right?.[size] ?? 0) - (left?.[size] ?? 0)),
  };
}

export function columnChangesOf(schema: SchemaDiff): z.infer<typeof Changes> {
  const { added, removed, retyped } = schema;
  return { added: added.length, removed: removed.length, changed: retyped.length + certainRenames(schema).length };
}

/** Later releases add fields, so the schema allows those that it does not know. */
export function diffReportSchema(): object {
  return z.toJSONSchema(DiffReport, { io: 'input' });
}
