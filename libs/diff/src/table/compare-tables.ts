import type { Engine } from '#engine';
import {
  counted,
  diffSchemas,
  formatNumber,
  schemaDetails,
  settingsUsed,
  tableDiffOf,
  verdictOf,
  type DiffOptions,
  type Problem,
  type TableDiff,
  type Work,
} from '#model';
import { isRemote } from '#storage';
import { readError, type Table } from '#sources';
import { compareRows, type Handling } from '#engines';
import { comparedTables, type ComparedTables } from './compared-tables.js';
import type { Rename } from './declared-renames.js';
import { likelyRenames } from './renames.js';
import type { RowComparison } from './report-rows.js';
import { both, type Both } from '#query';
import { sideOf } from './side.js';
import { suggestKey } from './suggest-key.js';

/** Compares two open tables, and leaves nothing behind in the engine. Throws `DriftlineError`, never a partial result. */
export async function compareTables(
  engine: Engine,
  name: string,
  left: Table,
  right: Table,
  options: DiffOptions,
  handling: Handling = {},
): Promise<TableDiff> {
  try {
    const compared = await comparedTables(engine, left, right, options);
    return await reportOn(name, compared, (oneSided) => examine(engine, compared, oneSided, handling));
  } catch (error) {
    throw readError([left, right], error);
  }
}

/** What an engine found in the rows. */
export interface Findings {
  /** Absent where the tables share no column. */
  compared?: RowComparison & { work?: Work };
  likelyRenames?: Rename[];
  warnings?: Problem[];
}

async function examine(
  engine: Engine,
  { tables, plan, options: { key = [] } }: ComparedTables,
  oneSided: Both<string[]>,
  handling: Handling,
): Promise<Findings> {
  const compared = plan.columns.length > 0 ? await compareRows(engine, plan, tables, handling) : undefined;
  // A hint is not worth reading the files that the diff could do without.
  const { skipped, decoded } = compared?.work ?? {};
  const maySuggest = key.length === 0 && !(skipped?.files && (isRemote(tables.right.pin.uri) || decoded?.files === 0));
  const suggestion = maySuggest && (await suggestKey(engine, plan, tables));
  return {
    compared: compared && { ...compared, rows: { ...compared.rows, ...suggestion } },
    likelyRenames: (await likelyRenames(engine, plan, tables, oneSided)).renamed,
  };
}

/** The whole diff. `find` is given the columns that only one side has, and is not called for a table that is skipped. */
export async function reportOn(
  name: string,
  { tables, wholeLeft, plan, renames, options }: ComparedTables,
  find: (oneSided: Both<string[]>) => Promise<Findings>,
): Promise<TableDiff> {
  const { exclude = [], maxCompareRows = 0 } = options;
  const { left, right } = tables;
  const schema = { ...diffSchemas(left.columns, right.columns), ...schemaDetails(tables), ...renamedOf(renames) };
  const warnings = [...left.warnings, ...right.warnings, ...plan.warnings];
  const known = {
    name,
    left: sideOf({ ...wholeLeft, rows: left.rows }),
    right: sideOf(right),
    schema,
    settings: settingsUsed(options, 'metadata'),
  };

  const mostRows = Math.max(left.rows, right.rows);
  if (maxCompareRows > 0 && mostRows > maxCompareRows) {
    const skippedReason = `The table has ${counted(mostRows, 'row')}, more than the limit of ${formatNumber(maxCompareRows)}. Raise --max-compare-rows, or set it to 0, to compare them.`;
    return tableDiffOf({ ...known, status: 'skipped', skippedReason, warnings: distinct(warnings) });
  }

  const oneSided = both((side) =>
    schema[side === 'left' ? 'removed' : 'added'].map((column) => column.name).filter((one) => !exclude.includes(one)),
  );
  const { compared, likelyRenames: likely = [], warnings: notes = [] } = await find(oneSided);
  const diff = tableDiffOf({
    ...known,
    status: 'different',
    schema: { ...schema, ...renamedOf([...renames, ...likely]) },
    ...(compared && {
      basis: 'rows',
      settings: settingsUsed(options, 'rows'),
      rows: compared.rows,
      samples: compared.samples,
      work: compared.work,
    }),
    explanations: compared?.explanations ?? [],
    warnings: distinct([...warnings, ...(compared?.warnings ?? []), ...notes]),
  });
  return { ...diff, ...verdictOf(diff) };
}

const renamedOf = (renamed: Rename[]): { renamed?: Rename[] } => (renamed.length > 0 ? { renamed } : {});

function distinct(warnings: Problem[]): Problem[] {
  return [...new Map(warnings.map((warning) => [warning.message, warning])).values()];
}
