import type { Engine } from '#engine';
import type { Plan, Side, Work } from '#model';
import type { DataFile, Table } from '#sources';
import { cutTables, isHashable, workOf } from './cut.js';
import { findInCut } from './find-in-cut.js';
import { splitShared, type FileSets } from './shared-files.js';
import type { Inspector } from '#query';
import { findByValue } from '#query';
import { allEqual, reportRows, type RowComparison, type RowSource } from '#diff';
import { both, comparedRows, type Both } from '#query';
import { Workspace } from '../workspace.js';

export interface Handling {
  /** Is shown every differing row, with all its columns. */
  inspect?: Inspector;
  /** `none` runs the reference query on the whole tables, and `all` takes each shortcut however few the rows. */
  shortcuts?: 'none' | 'all';
  /** Columns in which no two rows of a side agree, in that side's own names and types. */
  uniqueKeys?: Partial<Both<string[]>>;
}

/** Below this the reference query costs less than the looking for a shortcut. An append needs no look, and only its key. */
const FEW_ROWS = { usually: 100_000, appended: 25_000 };

/** Compares the rows of two tables at the least cost that gives the reference query's answer. */
export async function compareRows(
  engine: Engine,
  plan: Plan,
  tables: Both<Table>,
  { inspect, shortcuts, uniqueKeys = {} }: Handling,
): Promise<RowComparison & { work: Work }> {
  const everyFile: FileSets = { differing: both((side) => tables[side].files), near: [], apart: [] };
  const mayCut = shortcuts !== 'none' && tables.left.chunksOf !== undefined && tables.right.chunksOf !== undefined;
  const files = mayCut ? await splitShared(plan, tables) : everyFile;
  const sources = both((side) => {
    const apart = new Set(files.apart.map(({ identity }) => identity));
    return sourceOf(
      plan,
      tables[side],
      apart.size > 0 ? tables[side].files.filter(({ identity }) => !apart.has(identity)) : undefined,
    );
  });
  const rows = [...files.differing.left, ...files.differing.right, ...files.near].reduce(
    (sum, file) => sum + file.rows,
    0,
  );
  const few = plan.mode === 'keyed' && files.differing.left.length === 0 ? FEW_ROWS.appended : FEW_ROWS.usually;
  const isWorthIt = mayCut && (shortcuts === 'all' || rows > few) && isHashable(plan);
  const cut = isWorthIt ? await cutTables(plan, tables, files, engine.signal) : undefined;
  const work = workOf(plan, tables, files, cut);
  if (work.decoded.rows === 0 && !inspect) return { ...allEqual(plan, tables.left.rows), work };
  const isUnique = isKnownUnique(plan, uniqueKeys);
  return Workspace.with(engine, async (workspace) => {
    const found = cut
      ? await findInCut(workspace, plan, tables, cut, {
          allColumns: inspect !== undefined,
          alwaysHash: shortcuts === 'all',
          isUnique,
        })
      : await findByValue(
          workspace,
          plan,
          both((side) => comparedRows(plan, side, sources[side].relation)),
          isUnique,
        );
    const taken = work.shortcuts.filter((name) => name !== 'hashes' || !found.withoutHashes);
    return { ...(await reportRows(workspace, plan, sources, found, inspect)), work: { ...work, shortcuts: taken } };
  });
}

/** What is known holds for each side's own types. */
function isKnownUnique({ key }: Plan, known: Partial<Both<string[]>>): boolean {
  const covers = (side: Side): boolean =>
    known[side]?.every((name) => key.some((column) => column[side].name === name && !column.retyped)) ?? false;
  return covers('left') && covers('right');
}

/** A table's rows, or those of the files that are `read`. */
function sourceOf(plan: Plan, table: Table, read?: DataFile[]): RowSource {
  const isRead = new Set(read);
  return {
    relation: table.relation({ position: plan.mode === 'position', files: read }),
    rows: table.rows,
    files: read && { read, unread: table.files.filter((file) => !isRead.has(file)) },
  };
}
