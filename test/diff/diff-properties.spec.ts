import { join } from 'node:path';
import fc from 'fast-check';
import { compareTables } from '#diff';
import type { DiffMode } from '#model';
import { NAMES, queryOf, quoted, scenarios, type Kind, type Row } from '../support/edited-tables.js';
import { tempFolder } from '../support/folders.js';
import { writeParquet } from '../support/parquet.js';
import { propertyRuns } from '../support/property-runs.js';
import { queryTables } from '../support/query-tables.js';
import { open } from '../support/table-rows.js';

function oracle(kinds: Kind[], left: Row[], right: Row[], mode: DiffMode, keyColumns: number) {
  const order = (a: Row, b: Row) => a.map((cell, at) => cell - b[at]!).find(Boolean) ?? 0;
  const near = (a = NaN, b = NaN) =>
    Number.isFinite(a) && Number.isFinite(b) && Math.abs(a - b) <= 1e-12 + 1e-12 * Math.abs(b);
  const changes = (a: Row, b: Row) =>
    kinds.flatMap(({ floats }, at) =>
      a[at] === b[at] || near(floats?.[a[at]!], floats?.[b[at]!]) ? [] : [NAMES[at]!],
    );
  const groupOf = (row: Row) =>
    String(
      mode === 'keyed'
        ? row.slice(0, keyColumns)
        : row.map((cell, at) => (kinds[at]!.floats?.[cell] === undefined ? cell : 'float')),
    );

  const pairs: [Row, Row][] = [];
  if (mode === 'position') pairs.push(...left.slice(0, right.length).map((row, at): [Row, Row] => [row, right[at]!]));
  for (const group of mode === 'position' ? [] : new Set(left.map(groupOf))) {
    const rights = right.filter((row) => groupOf(row) === group).sort(order);
    const lefts = left
      .filter((row) => groupOf(row) === group)
      .sort(order)
      .filter((row) => {
        const twin = rights.findIndex((other) => order(row, other) === 0);
        if (twin >= 0) pairs.push([row, rights.splice(twin, 1)[0]!]);
        return twin < 0;
      });
    while (lefts[0] && rights[0]) {
      if (mode === 'keyed' || changes(lefts[0], rights[0]).length === 0) pairs.push([lefts.shift()!, rights.shift()!]);
      else (order(lefts[0], rights[0]) < 0 ? lefts : rights).shift();
    }
  }
  const changed = pairs.map(([a, b]) => changes(a, b)).filter((names) => names.length > 0);
  const cells = changed.flat();
  const copies = (rows: Row[], row: Row) => rows.filter((other) => order(row, other) === 0).length;
  const recounted = left.filter((row) => ![0, copies(left, row)].includes(copies(right, row)));
  return {
    multiplicityChanged: mode === 'multiset' ? new Set(recounted.map(String)).size : undefined,
    added: right.length - pairs.length,
    removed: left.length - pairs.length,
    changed: changed.length,
    unchanged: pairs.length - changed.length,
    withinTolerance: pairs.filter(([a, b]) => order(a, b) !== 0).length - changed.length,
    changedByColumn: new Map(cells.map((name) => [name, cells.filter((other) => other === name).length])),
  };
}

const { engine } = queryTables();

const LAYOUTS = ['file', 'folder', 'partitions', 'row groups'] as const;

/** Rows that no edit touches: enough for DuckDB, whose smallest row group has 2,048, to write several. */
const PADDING = 5000;

/** Writes a table that also has the column `part`, which is the same in every row but those of the padding. */
async function tableIn(layout: (typeof LAYOUTS)[number], rows: Row[], query: (rows: Row[]) => string) {
  const folder = tempFolder();
  const withPart = (some: Row[]) => `select *, 'a/b' as part from (${query(some)})`;
  const halves = [rows.slice(0, rows.length >> 1), rows.slice(rows.length >> 1)];
  if (layout === 'file') await writeParquet(join(folder, 'all.parquet'), withPart(rows));
  if (layout === 'row groups') {
    const padding = `select 'padding' as part from range(${PADDING})`;
    const padded = `(${withPart(halves[0]!)}) union all by name (${padding}) union all by name (${withPart(halves[1]!)})`;
    await writeParquet(join(folder, 'all.parquet'), padded, 'row_group_size 2048');
  }
  for (const [index, half] of halves.entries()) {
    if (layout === 'folder') await writeParquet(join(folder, `${index}.parquet`), withPart(half));
    if (layout === 'partitions') await writeParquet(join(folder, `part=a%2Fb/${index}.parquet`), query(half));
  }
  return open(engine(), folder);
}

const settings = fc.record({
  layouts: fc.tuple(fc.constantFrom(...LAYOUTS), fc.constantFrom(...LAYOUTS)),
  leftNames: fc.constantFrom(NAMES, ['é.1', 'x y', '[*]', '#@'], NAMES.toReversed()),
  filtered: fc.boolean(),
});

test.each(['keyed', 'multiset', 'position'] as const)(
  'the %s diff of edited tables agrees with a plain one',
  async (mode) => {
    const property = fc.asyncProperty(scenarios, settings, async (scenario, { layouts, leftNames, filtered }) => {
      const { kinds, left, right, keyColumns } = scenario;
      const key = mode === 'keyed' ? NAMES.slice(0, keyColumns) : [];
      const tables = [
        await tableIn(layouts[0], left, (rows) => queryOf(kinds, rows, 0, leftNames)),
        await tableIn(layouts[1], right, (rows) => queryOf(kinds, rows, 1, NAMES)),
      ] as const;
      const map = Object.fromEntries(kinds.map((_, at) => [leftNames[at]!, NAMES[at]!]));
      const last = kinds.length - 1;
      const conditions = [
        ...(filtered ? [`${quoted(NAMES[last]!)} is not null`] : []),
        ...(layouts.includes('row groups') ? [`part <> 'padding'`] : []),
      ];
      const where = conditions.join(' and ') || undefined;
      const kept = (rows: Row[]) => rows.filter((row) => !filtered || row[last]! < kinds[last]!.values.length);

      const { rows, samples } = await compareTables(engine(), 't', ...tables, { mode, key, map, where });
      const expected = oracle(kinds, kept(left), kept(right), mode, keyColumns);
      const {
        percentMatching: _percents,
        forgivingRtol: _hints,
        suggestedKey = [],
        changedByColumn,
        ...counts
      } = rows!;
      expect({ ...counts, changedByColumn: new Map(Object.entries(changedByColumn)) }).toEqual({
        mode,
        key,
        ...expected,
      });
      for (const kind of ['added', 'removed', 'changed'] as const) {
        expect(samples[kind]).toHaveLength(Math.min(5, expected[kind]));
      }
      for (const side of suggestedKey.length > 0 ? [kept(left), kept(right)] : []) {
        const keys = side.map((row) => String(suggestedKey.map((name) => row[NAMES.indexOf(name)])));
        expect(new Set(keys).size).toBe(side.length);
      }
    });
    await fc.assert(property, { seed: 2026, numRuns: propertyRuns(35), endOnFailure: true });
  },
  180_000,
);
