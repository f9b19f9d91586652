import { join, literal, sql, type Engine } from '#engine';
import { isExact, type Plan } from '#model';
import { all, allClose, allSame, both, plainlyClose, valueOf, type Both, type Pairing } from '#query';
import { firstAddress, type Table } from '#sources';
import { DUCKDB } from '../dialect.js';
import { partReader, type Cut } from './cut.js';

export interface InStep {
  /** The stretches that may hold a changed row. */
  pairings: Pairing[];
  /** The pairs, of all stretches, that only a tolerance makes equal. */
  tolerated: number;
}

/** Pairs a cut's rows in step. A tolerance often covers every difference, which can be seen without the key. */
export async function pairInStep(engine: Engine, plan: Plan, tables: Both<Table>, cut: Cut): Promise<InStep> {
  const rowsOf = partReader(plan, tables);
  const pairings = cut.inStep.map((stretch): Pairing => {
    const shift = firstAddress(tables.right, stretch.right.file) - firstAddress(tables.left, stretch.left.file);
    const rows = both((side) => rowsOf(side, { files: [], spans: [stretch[side]] }));
    return { on: plan.key.map(valueOf), inStep: { shift }, ...rows };
  });
  if (cut.differing.every(({ tolerance }) => isExact(tolerance))) return { pairings, tolerated: 0 };

  const plainly = cut.differing.map((one) =>
    plainlyClose(sql`l.${valueOf(one)}`, sql`r.${valueOf(one)}`, one.form, one.tolerance),
  );
  const isChanged = sql`case when ${all(plainly)} then false else not ${allClose(DUCKDB, cut.differing)} end`;
  const counts = pairings.map(
    ({ left, right }, index) => sql`
      select ${literal(index)}, count_if(not ${allSame(cut.differing)}), count_if(${isChanged})
      from ${left} l positional join ${right} r`,
  );
  const found: InStep = { pairings: [], tolerated: 0 };
  for (const [index, unequal, changed] of (await engine.read(join(counts, sql` union all `))).getRows()) {
    if (Number(changed) > 0) found.pairings.push(pairings[Number(index)]!);
    found.tolerated += Number(unequal) - Number(changed);
  }
  return found;
}
