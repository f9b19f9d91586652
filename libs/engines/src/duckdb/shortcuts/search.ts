import type { Sql } from '#engine';
import type { Plan, Side } from '#model';
import { both, comparedRows, findByValue, type Both, type Handling, type RowSource, type Search } from '#query';
import type { DataFile, Table } from '#sources';
import { DUCKDB } from '../dialect.js';
import type { Workspace } from '../workspace.js';
import { cutTables, isHashable, rowsIn, workOf } from './cut.js';
import { findInCut } from './find-in-cut.js';
import { splitShared, type FileSets } from './shared-files.js';

/** Below this the reference query costs less than the looking for a shortcut. An append needs no look, and only its key. */
const FEW_ROWS = { usually: 100_000, appended: 25_000 };

/** Finds the differences of two tables at the least cost that gives the reference query's answer. */
export async function search(
  workspace: Workspace,
  plan: Plan,
  given: Both<Table>,
  { inspect, shortcuts, uniqueKeys = {} }: Handling,
): Promise<Search> {
  const tables = both((side): Table => ({ chunksOf: given[side].filter?.chunksOf, ...given[side] }));
  const everyFile: FileSets = { differing: both((side) => tables[side].files), near: [], apart: [] };
  const mayCut = shortcuts !== 'none' && tables.left.chunksOf !== undefined && tables.right.chunksOf !== undefined;
  const files = mayCut ? await splitShared(plan, tables) : everyFile;
  // A filter has read every file already, and how many rows it left in each is not known. Only a cut leaves any out.
  const uncut = tables.left.filter ? everyFile : files;
  const apart = new Set(uncut.apart.map(({ identity }) => identity));
  const sources = both((side) => {
    const read = apart.size > 0 ? tables[side].files.filter(({ identity }) => !apart.has(identity)) : undefined;
    return sourceOf(plan, tables[side], read);
  });
  const rows = rowsIn({ files: [...uncut.differing.left, ...uncut.differing.right, ...uncut.near], spans: [] });
  const few = plan.mode === 'keyed' && files.differing.left.length === 0 ? FEW_ROWS.appended : FEW_ROWS.usually;
  const isWorthIt = mayCut && (shortcuts === 'all' || rows > few) && isHashable(plan);
  const cut = isWorthIt ? await cutTables(plan, tables, files, workspace.engine.signal) : undefined;
  const work = workOf(plan, tables, files, cut);
  if (work.decoded.rows === 0 && !inspect) return { sources, work };
  const isUnique = isKnownUnique(plan, uniqueKeys);
  const rowsOf = (side: Side): Sql => comparedRows(DUCKDB, plan, side, sources[side].relation);
  const approach = { allColumns: inspect !== undefined, alwaysHash: shortcuts === 'all', isUnique };
  const found = await (cut
    ? findInCut(workspace, plan, tables, cut, approach)
    : findByValue(workspace, plan, both(rowsOf), isUnique));
  const done = cut ? work : workOf(plan, tables, uncut, cut);
  const taken = done.shortcuts.filter((name) => name !== 'hashes' || !found.withoutHashes);
  return { sources, found, work: { ...done, shortcuts: taken } };
}

/** A table's rows, or those of the files that are `read`. */
function sourceOf(plan: Plan, table: Table, read?: DataFile[]): RowSource {
  const isRead = new Set(read);
  const shape = { position: plan.mode === 'position', files: read };
  return {
    relation: table.relation(shape),
    only: (only) => table.relation({ ...shape, only }),
    rows: table.rows,
    files: read && { read, unread: table.files.filter((file) => !isRead.has(file)) },
  };
}

/** What is known holds for each side's own types. */
function isKnownUnique({ key }: Plan, known: Partial<Both<string[]>>): boolean {
  const covers = (side: Side): boolean =>
    known[side]?.every((name) => key.some((column) => column[side].name === name && !column.retyped)) ?? false;
  return covers('left') && covers('right');
}
