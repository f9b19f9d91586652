import { join, literal, sql, type Sql } from '#engine';
import type { Counts, Plan, PlannedColumn, Samples, Side } from '#model';
import { addressOf, both, comparedRows, differences, same, sideValueOf, takeSamples, valueOf } from '#query';
import type { Both, Narrowed } from '#query';
import { fileAt, firstAddress, type Table } from '#sources';
import { DUCKDB } from '../dialect.js';
import type { Workspace } from '../workspace.js';
import { partReader } from './cut.js';

/** A column that varies nearly always does so within this many rows. */
const GLANCE_ROWS = 64;

type Outcome = keyof Samples;

/** The first `limit` rows of some `differences`, as one side has them. */
interface Choice {
  relation: Sql;
  side: Side;
  order: Sql;
  limit: number;
}

export function onlyColumns(plan: Plan, columns: readonly PlannedColumn[]): Plan {
  const kept = new Set(columns);
  const among = (some: PlannedColumn[]): PlannedColumn[] => some.filter((one) => kept.has(one));
  return { ...plan, columns: among(plan.columns), key: among(plan.key), values: among(plan.values) };
}

/**
 * Fetches by address what `table`, which has only the columns of `narrow`, lacks. Its rows are among `rows`. Where it
 * lacks the key, its addresses must be in the key's order.
 */
export function narrowedTo(
  workspace: Workspace,
  plan: Plan,
  narrow: Plan,
  tables: Both<Table>,
  rows: Both<Sql>,
  table: Sql,
): Narrowed {
  const { engine } = workspace;
  const lacking = (columns: PlannedColumn[]): PlannedColumn[] => columns.filter((one) => !narrow.columns.includes(one));

  /** The `comparedRows` of each choice. */
  async function rowsOf(choices: Choice[]): Promise<Sql[]> {
    const queries = choices.map(
      ({ relation, side, order, limit }, index) =>
        sql`(select ${literal(index)}, ${addressOf(side)} from ${relation} order by ${order} limit ${literal(limit)})`,
    );
    const found = (await engine.read(join(queries, sql` union all `))).getRows() as [number, bigint][];
    return choices.map(({ side }, index) => {
      const at = found.flatMap(([choice, address]) => (choice === index ? [address] : []));
      return comparedRows(DUCKDB, plan, side, tables[side].relation({ at }));
    });
  }

  /** Samples with the columns of `shown`, of each side's first rows with one outcome. */
  async function samplesOf(shown: Plan, outcomes: Both<Outcome>, counts: Counts): Promise<Samples> {
    const wanted = { ...counts, added: 0, removed: 0, changed: 0 };
    const choices = both((side): Choice => {
      const outcome = outcomes[side];
      wanted[outcome] = counts[outcome];
      const order = narrow.key.length > 0 ? join(plan.key.map((column) => sideValueOf(column, side))) : addressOf(side);
      return { relation: sql`(from ${table} where outcome = ${literal(outcome)})`, side, order, limit: plan.samples };
    });
    if (plan.samples === 0 || counts[outcomes.left] + counts[outcomes.right] === 0)
      return { added: [], removed: [], changed: [] };
    const [left, right] = await rowsOf([choices.left, choices.right]);
    const pairs = differences(DUCKDB, shown, [{ left: left!, right: right!, on: plan.key.map(valueOf) }]);
    return takeSamples(workspace, shown, await workspace.store('samples', pairs), wanted);
  }

  function widened(relation: Sql, side: Side, columns: PlannedColumn[], among: Sql): Sql {
    const added = lacking(columns).flatMap((column) =>
      Object.values(both((as) => sql`whole.${valueOf(column)} as ${sideValueOf(column, as)}`)),
    );
    if (added.length === 0) return relation;
    return sql`(select some_rows.*, ${join(added)} from ${relation} some_rows join ${among} whole on whole.address = ${addressOf(side)})`;
  }

  return {
    plan: narrow,
    async samples(counts) {
      const shown = onlyColumns(plan, [...plan.key, ...narrow.values]);
      const { changed } =
        narrow.key.length > 0
          ? await takeSamples(workspace, narrow, table, { ...counts, added: 0, removed: 0 })
          : await samplesOf(shown, { left: 'changed', right: 'changed' }, counts);
      return { ...(await samplesOf(plan, { left: 'removed', right: 'added' }, counts)), changed };
    },

    async mayBeShared(sets, columns) {
      const unknown = lacking(columns);
      if (unknown.length === 0) return columns;
      const varying = new Set(unknown);
      if (sets.length > 0) {
        const tests = unknown
          .map(valueOf)
          .map((one) => sql`count(${one}) in (0, count(*)) and ${same(sql`min(${one})`, sql`max(${one})`)}`);
        const glances = await rowsOf(sets.map((set) => ({ ...set, order: addressOf(set.side), limit: GLANCE_ROWS })));
        const queries = glances.map((glance) => sql`select ${join(tests)} from ${glance}`);
        for (const isOne of (await engine.read(join(queries, sql` union all `))).getRows())
          for (const [index, column] of unknown.entries()) if (isOne[index]) varying.delete(column);
      }
      return columns.filter((column) => !varying.has(column));
    },

    widen: (relation, side, columns) => widened(relation, side, columns, rows[side]),

    async widenNearby(relation, side, columns) {
      if (lacking(columns).length === 0) return relation;
      const [least, most] = [sql`min(${addressOf(side)})`, sql`max(${addressOf(side)})`];
      const [span] = await engine.rows<Record<'file' | 'first' | 'size', string>>(sql`
        select ${fileAt(least)} as file, ${least} as first, ${most} - ${least} + 1 as size
        from ${relation} having ${fileAt(least)} = ${fileAt(most)}`);
      const file = span && tables[side].files[Number(span.file)];
      if (!file) return widened(relation, side, columns, rows[side]);
      const spans = [
        { file, first: Number(BigInt(span.first) - firstAddress(tables[side], file)), rows: Number(span.size) },
      ];
      return widened(relation, side, columns, partReader(plan, tables)(side, { files: [], spans }));
    },
  };
}
