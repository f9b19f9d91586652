import { compareOnChosenEngine, declaredRenames } from '#diff';
import type { Engine } from '#engine';
import type { History, SnapshottedNode } from '#history';
import { DriftlineError, maskedColumns, type DiffOptions, type Problem, type RowDiff, type TableDiff } from '#model';
import type { Table } from '#sources';
import { maskedIn } from '../masks/mask-node.js';
import { optionsFor } from '../steps/node-options.js';
import { withoutLostColumns } from '../verdict/named-columns.js';
import { diffByGroups } from './node-key.js';
import { renamedColumns, withRenamedColumns, type Rename } from './renamed-columns.js';

/** Gives `diff` the options that pair each column and each row of a node with itself. It may be called twice. */
export async function diffPaired(
  engine: Engine,
  history: History,
  [before, after]: readonly [SnapshottedNode, SnapshottedNode],
  [left, right]: readonly [Table, Table],
  diff: (options: DiffOptions) => Promise<TableDiff>,
): Promise<TableDiff> {
  const declared = declaredRenames(left.columns, right.columns);
  const under = async (renames: Rename[], compare: typeof diff): Promise<TableDiff> => {
    const { options, warnings } = optionsOf(before, after, [...declared, ...renames]);
    const map = renames.length > 0 && { map: Object.fromEntries(renames.map(({ from, to }) => [from, to])) };
    const table = await diffByGroups(before, after, { ...options, ...map }, compare);
    return { ...table, warnings: [...warnings, ...table.warnings] };
  };
  const trial = async (renames: Rename[]): Promise<RowDiff | null> => {
    try {
      const counted: typeof diff = (options) =>
        compareOnChosenEngine(engine, after.name, left, right, { ...options, samples: 0 });
      return (await under(renames, counted)).rows;
    } catch (error) {
      if (error instanceof DriftlineError && !engine.signal?.aborted) return null;
      throw error;
    }
  };
  const renames = await renamedColumns(history, before, after, declared, trial);
  return withRenamedColumns(await under(renames, diff), renames);
}

/** A column that either run masked stays masked. A renamed one may go by either name. */
export function optionsOf(
  before: SnapshottedNode,
  after: SnapshottedNode,
  renames: Rename[] = [],
): { options: DiffOptions; warnings: Problem[] } {
  const eitherName = renames.flatMap(({ from, to }) => [from, to]).map((name) => ({ name, type: '' }));
  const sides = [before, after].map(({ snapshot }) => ({
    ...snapshot.side,
    columns: [...snapshot.side.columns, ...eitherName],
  }));
  const { options, warnings } = optionsFor(withoutLostColumns(before, after), sides);
  const columns = [before, after].flatMap(({ snapshot }) => snapshot.profile.columns);
  const named = [before, after].flatMap(maskedIn);
  const renamed = eitherName.map(({ name }) => name).filter((name) => named.includes(name));
  return { options: { ...options, mask: [...new Set([...maskedColumns(named, columns), ...renamed])] }, warnings };
}
