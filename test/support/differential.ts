import pLimit from 'p-limit';
import { diffTables } from '#diff';

/** What `describe_versions` in random_rows.py gives. A diff's sides are places in `versions`. */
export interface RandomHistory<Version = unknown> {
  versions: (Version & { rows: number; columns: string[] })[];
  diffs: {
    left: number;
    right: number;
    addedColumns: string[];
    removedColumns: string[];
    renamedColumns: { from: string; to: string }[];
    /** Null where a version repeats an id. */
    keyed: { changedByColumn: Record<string, number> } | null;
    /** What the multiset diff leaves out. */
    exclude: string[];
    multiset: object;
  }[];
}

/** How a version is named, what a report says of it, and the file with the rows that its writer reads. */
export type Locate = (version: number) => { reference: string; reported: object; rowsFile: string };

export const EXACT = { rtol: 0, atol: 0 };
const forEach = <Item>(items: Item[], check: (item: Item, index: number) => Promise<void>) =>
  pLimit(3).map(items, check);
const named = (names: string[]) => names.map((name) => ({ name }));

export async function expectWritersRows({ versions }: RandomHistory, at: Locate) {
  expect(versions.length).toBeGreaterThan(10);
  await forEach(versions, async ({ rows, columns }, version) => {
    const { reference, reported, rowsFile } = at(version);
    expect(await diffTables(rowsFile, reference, EXACT)).toMatchObject({
      error: null,
      status: 'identical',
      right: { ...reported, rows, columns: named(columns) },
      rows: { unchanged: rows },
    });
  });
}

export async function expectKeyedCounts(history: RandomHistory, at: Locate) {
  const diffs = history.diffs.filter(({ keyed }) => keyed);
  expect(diffs.length).toBeGreaterThan(8);
  await forEach(diffs, async ({ left, right, addedColumns, removedColumns, renamedColumns, keyed }) => {
    const diff = await diffTables(at(left).reference, at(right).reference, { ...EXACT, key: ['id'] });
    expect(diff).toMatchObject({
      error: null,
      left: at(left).reported,
      right: at(right).reported,
      schema: { added: named(addedColumns), removed: named(removedColumns) },
      rows: { mode: 'keyed', ...keyed },
    });
    expect(diff.rows!.changedByColumn).toEqual(keyed!.changedByColumn);
    expect(diff.schema!.renamed ?? []).toEqual(expect.arrayContaining(renamedColumns));
  });
}

export async function expectMultisetCounts({ diffs }: RandomHistory, at: Locate) {
  await forEach(diffs, async ({ left, right, exclude, multiset }) => {
    expect(await diffTables(at(left).reference, at(right).reference, { ...EXACT, exclude })).toMatchObject({
      error: null,
      left: at(left).reported,
      right: at(right).reported,
      rows: { mode: 'multiset', ...multiset },
    });
  });
}
