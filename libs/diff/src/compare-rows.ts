import { explain } from '#explain';
import { duplicateKeys, rowDiffOf } from '#model';
import type { Explanation, Plan, Problem, RowDiff, Samples, Work } from '#model';
import { both, comparedRows, countDifferences, findByValue, indexesOf, Miscount, takeSamples } from '#query';
import type { Both, Connection, Differences, Handling, OpenTable, Search } from '#query';
import { forgivingRtols } from './hints/forgiving-rtol.js';

export interface RowComparison {
  rows: RowDiff;
  samples: Samples;
  explanations: Explanation[];
  warnings: Problem[];
  work?: Work;
}

/** Finds, counts, shows and explains the rows in which two open tables differ. */
export async function compareRows(
  connection: Connection,
  plan: Plan,
  tables: Both<OpenTable>,
  handling: Handling,
): Promise<RowComparison> {
  const { dialect, shortcuts, exporter } = connection;
  const { sources, found, work } = await (shortcuts?.search(plan, tables, handling) ??
    searchAll(connection, plan, tables));
  if (!found) {
    const none = { added: 0, removed: 0, changed: 0, withinTolerance: 0, changedByColumn: {} };
    const samples = { added: [], removed: [], changed: [] };
    return { rows: rowDiffOf(plan, none, tables.left.rows, 0), samples, explanations: [], warnings: [], work };
  }
  const { table, tolerated, repeatedKeys, multiplicityChanged, narrowed } = found;
  const stored = await countDifferences(connection, narrowed?.plan ?? plan, table);
  const forgivingRtol = await forgivingRtols(connection, narrowed?.plan ?? plan, table, stored);
  const counts = { ...stored, withinTolerance: stored.withinTolerance + tolerated, forgivingRtol };
  const { added, removed, changed } = counts;
  const unchanged = sources.left.rows - removed - changed;
  if (unchanged !== sources.right.rows - added - changed) {
    throw new Miscount(
      `${added} added and ${removed} removed rows do not lead from ${sources.left.rows} rows to ${sources.right.rows}.`,
    );
  }
  const key = plan.key.map((column) => column.name);
  const shown = handling.countsOnly ? { ...counts, added: 0, removed: 0, changed: 0 } : counts;
  const samples = await (narrowed ? narrowed.samples(shown) : takeSamples(connection, plan, table, shown));
  const differences: Differences = {
    connection,
    plan,
    table,
    counts,
    widen: narrowed?.widen ?? ((rows) => rows),
    widenNearby: narrowed?.widenNearby,
  };
  if (exporter) await handling.inspect?.({ ...differences, exporter });
  const explanations = await explain(
    {
      ...differences,
      editable: sources.left.rows - (plan.mode === 'multiset' ? 0 : removed),
      compared: both((side) => comparedRows(dialect, plan, side, sources[side].relation)),
      allRows: async (side, columns) => {
        const whole = (await handling.allRows?.(side, columns)) ?? sources[side].only?.(indexesOf(columns, side));
        return comparedRows(dialect, whole ? { ...plan, columns } : plan, side, whole ?? sources[side].relation);
      },
      files: both((side) => sources[side].files),
      hasRepeats: repeatedKeys.right + (multiplicityChanged ?? 0) > 0,
      narrowed,
    },
    handling,
  );
  const warnings = repeatedKeys.left + repeatedKeys.right > 0 ? [duplicateKeys(key, repeatedKeys)] : [];
  return { rows: rowDiffOf(plan, counts, unchanged, multiplicityChanged), samples, explanations, warnings, work };
}

async function searchAll(connection: Connection, plan: Plan, tables: Both<OpenTable>): Promise<Search> {
  const sources = both((side) => ({
    relation: tables[side].relation({ position: plan.mode === 'position', columns: indexesOf(plan.columns, side) }),
    rows: tables[side].rows,
  }));
  connection.vet?.(plan);
  const rows = both((side) => comparedRows(connection.dialect, plan, side, sources[side].relation));
  const key = plan.mode === 'keyed' ? await connection.keyFacts?.(plan, tables) : undefined;
  return { sources, found: await findByValue(connection, plan, rows, key?.isUnique, key?.neverNull) };
}
