import type { Engine } from '#engine';
import { engineFor, notOn, onChosenEngine, type QueryEngine } from '#engines';
import { counted, diffSchemas, formatNumber, schemaDetails, settingsUsed, tableDiffOf, verdictOf } from '#model';
import type { DiffOptions, Problem, TableDiff } from '#model';
import { both, type Connection, type Handling } from '#query';
import { readError, reopenWithNulls, type Table } from '#sources';
import { isRemote } from '#storage';
import { compareRows } from './compare-rows.js';
import { comparedTables, type ComparedTables } from './compared-tables.js';
import type { Rename } from './declared-renames.js';
import { likelyRenames } from './hints/renames.js';
import { suggestKey } from './hints/suggest-key.js';
import { withUnequalRows } from './ranges/with-unequal-rows.js';
import { sideOf } from './side.js';

/** Compares two open tables on the engine that the options name, or else in the database that holds both. */
export async function compareOnChosenEngine(
  engine: Engine,
  name: string,
  left: Table,
  right: Table,
  options: DiffOptions,
  handling: Handling = {},
): Promise<TableDiff> {
  const before = await reopenWithNulls(engine, left, options.nulls);
  const after = await reopenWithNulls(engine, right, options.nulls);
  return onChosenEngine(
    engine,
    [before, after],
    options,
    async (chosen, tables) => {
      if (chosen.holds && handling.inspect) throw notOn(chosen, 'write the differing rows', 'Leave out the output');
      return compareTables(engine, name, ...tables, options, handling, chosen);
    },
    () =>
      withUnequalRows(engine, { left, right }, options, handling, (parts, given) =>
        compareTables(engine, name, parts.left, parts.right, options, given),
      ),
  );
}

/** By default on `engine` itself, where it leaves nothing behind. Throws `DriftlineError`, never a partial result. */
export async function compareTables(
  engine: Engine,
  name: string,
  left: Table,
  right: Table,
  options: DiffOptions,
  handling: Handling = {},
  chosen: QueryEngine = engineFor({}),
): Promise<TableDiff> {
  try {
    const work = async (connection: Connection): Promise<TableDiff> =>
      reportOn(connection, name, await comparedTables(engine, left, right, options, connection), handling);
    return await chosen.with(engine, work, { tables: [left, right], timeLimit: options.timeLimit });
  } catch (error) {
    throw readError([left, right], error);
  }
}

async function reportOn(
  connection: Connection,
  name: string,
  { tables, wholeLeft, plan, renames, options }: ComparedTables,
  handling: Handling,
): Promise<TableDiff> {
  const { key = [], exclude = [], maxCompareRows = 0 } = options;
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
  const compared = plan.columns.length > 0 ? await compareRows(connection, plan, tables, handling) : undefined;
  // A hint is not worth reading the files that the diff could do without.
  const { skipped, decoded } = compared?.work ?? {};
  const maySuggest = key.length === 0 && !(skipped?.files && (isRemote(right.pin.uri) || decoded?.files === 0));
  const suggestion = maySuggest && (await suggestKey(connection, plan, tables));
  const likely = await likelyRenames(connection, plan, tables, oneSided);
  const diff = tableDiffOf({
    ...known,
    status: 'different',
    schema: { ...schema, ...renamedOf([...renames, ...likely]) },
    ...(compared && {
      basis: 'rows',
      settings: settingsUsed(options, 'rows'),
      rows: { ...compared.rows, ...suggestion },
      samples: compared.samples,
      work: compared.work,
    }),
    explanations: compared?.explanations ?? [],
    warnings: distinct([...warnings, ...(compared?.warnings ?? [])]),
  });
  return { ...diff, ...verdictOf(diff) };
}

const renamedOf = (renamed: Rename[]): { renamed?: Rename[] } => (renamed.length > 0 ? { renamed } : {});

function distinct(warnings: Problem[]): Problem[] {
  return [...new Map(warnings.map((warning) => [warning.message, warning])).values()];
}
