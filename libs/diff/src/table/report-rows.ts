import type { Sql } from '#engine';
import { duplicateKeys, rowDiffOf } from '#model';
import type { Counts, Explanation, Plan, Problem, RowDiff, Samples } from '#model';
import type { FileSplit } from '#explain';
import { explain } from '#explain';
import type { Workbench } from '#query';
import { countDifferences, type Inspector } from '#query';
import { forgivingRtols } from './forgiving-rtol.js';
import type { Found } from '#query';
import { both, comparedRows, type Both } from '#query';
import { takeSamples } from '#query';
import type { Workspace } from '#engines';

/** Rows in the shape of `Table.relation`: a whole table or any part of one. */
export interface RowSource {
  relation: Sql;
  /** With any rows left out of `relation` because the other side has the very same. */
  rows: number;
  /** Set when `relation` holds only some of the table's files. */
  files?: FileSplit;
}

export interface RowComparison {
  rows: RowDiff;
  samples: Samples;
  explanations: Explanation[];
  warnings: Problem[];
}

/** Counts, shows and explains the differences that were found in `sources`. */
export async function reportRows(
  workspace: Workspace,
  plan: Plan,
  sources: Both<RowSource>,
  found: Found,
  inspect?: Inspector,
): Promise<RowComparison> {
  const { engine } = workspace;
  const { table, repeatedKeys, multiplicityChanged, narrowed } = found;
  const { counts, ...report } = await summarizeRows(workspace, plan, sources, found);
  await inspect?.({ engine, plan, table, counts });
  const hasRepeats = repeatedKeys.right + (multiplicityChanged ?? 0) > 0;
  const files = both((side) => sources[side].files);
  const compared = both((side) => comparedRows(plan, side, sources[side].relation));
  const editable = sources.left.rows - (plan.mode === 'multiset' ? 0 : counts.removed);
  const evidence = { engine, workspace, editable, plan, table, counts, compared, files, hasRepeats, narrowed };
  return { ...report, explanations: await explain(evidence) };
}

/** Counts and shows them, on any engine. */
export async function summarizeRows(
  workspace: Workbench,
  plan: Plan,
  sources: Both<RowSource>,
  { table, tolerated, repeatedKeys, multiplicityChanged, narrowed }: Found,
): Promise<Omit<RowComparison, 'explanations'> & { counts: Counts }> {
  const stored = await countDifferences(workspace, narrowed?.plan ?? plan, table);
  const forgivingRtol = await forgivingRtols(workspace, narrowed?.plan ?? plan, table, stored);
  const counts = { ...stored, withinTolerance: stored.withinTolerance + tolerated, forgivingRtol };
  const { added, removed, changed } = counts;
  const unchanged = sources.left.rows - removed - changed;
  if (unchanged !== sources.right.rows - added - changed) {
    throw new Error(
      `${added} added and ${removed} removed rows do not lead from ${sources.left.rows} rows to ${sources.right.rows}.`,
    );
  }
  const key = plan.key.map((column) => column.name);
  return {
    counts,
    rows: rowDiffOf(plan, counts, unchanged, multiplicityChanged),
    samples: await (narrowed ? narrowed.samples(counts) : takeSamples(workspace, plan, table, counts)),
    warnings: repeatedKeys.left + repeatedKeys.right > 0 ? [duplicateKeys(key, repeatedKeys)] : [],
  };
}

/** The comparison of two sides that are known to hold the same `rows`. */
export function allEqual(plan: Plan, rows: number): RowComparison {
  const counts = { added: 0, removed: 0, changed: 0, withinTolerance: 0, changedByColumn: {} };
  return {
    rows: rowDiffOf(plan, counts, rows, 0),
    samples: { added: [], removed: [], changed: [] },
    explanations: [],
    warnings: [],
  };
}
