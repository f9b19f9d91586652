import { sql, type Sql } from '#engine';
import { counted, formatNumber, type Side } from '#model';
import { countEach, joinedOn, matching, sideValueOf, valueOf, type Both } from '#query';
import { MIN_ROWS, type Claim, type Evidence } from './claim.js';

/** Rows of one side with no partner, in the shape of a table of `differences`. */
export interface Unpaired {
  relation: Sql;
  rows: number;
}

/** The added rows that are copies, and the rest of the added and the removed rows, which need a segment to be told. */
export async function rowClaims(evidence: Evidence, unpaired: Both<Unpaired>): Promise<Claim[]> {
  const copies = await findCopies(evidence, unpaired.right);
  const inSegment = (side: Side, { relation, rows }: Unpaired): Claim => {
    const change = side === 'left' ? 'removed' : 'added';
    const noun = `${rows < evidence.counts[change] ? 'other ' : ''}${change} row`;
    return { pattern: 'segment', columns: [], relation, rows, side, text: `all ${counted(rows, noun)}` };
  };
  return [
    ...(copies ? [copies.claim] : []),
    inSegment('left', unpaired.left),
    inSegment('right', copies?.rest ?? unpaired.right),
  ];
}

async function findCopies(
  { connection, plan, counts, compared, hasRepeats }: Evidence,
  added: Unpaired,
): Promise<{ claim: Claim; rest: Unpaired } | undefined> {
  // By position, a row inserted near the top pushes an old row off the end, and that is no copy.
  const mayHaveCopies = plan.mode === 'position' ? counts.changed === 0 : hasRepeats;
  if (added.rows === 0 || !mayHaveCopies) return undefined;
  const { dialect } = connection;
  const isCopy = joinedOn(
    dialect,
    plan.columns.map((column) => [sideValueOf(column, 'right'), valueOf(column), column.form]),
  );
  const relation = await connection.store(
    'copies',
    sql`select * from ${matching(dialect, added.relation, 'semi', compared.left, isCopy)}`,
  );
  const { rows } = await countEach(connection, { rows: sql`count(*)` }, relation);
  // With no key, a few new rows may equal old ones by chance.
  const isTelling =
    plan.mode === 'keyed' ? rows > 0 : rows === added.rows || (rows >= MIN_ROWS && rows * 10 >= added.rows);
  if (!isTelling) return undefined;

  const share =
    rows < counts.added
      ? `${formatNumber(rows)} of ${counted(counts.added, 'added row')}`
      : rows === 1
        ? 'the added row'
        : `all ${counted(rows, 'added row')}`;
  const text = `${share} ${rows === 1 ? 'is a copy of an existing row' : 'are copies of existing rows'}`;
  const isSame = joinedOn(
    dialect,
    plan.columns.map((one) => [sql`a.${sideValueOf(one, 'right')}`, sql`c.${sideValueOf(one, 'right')}`, one.form]),
  );
  return {
    claim: { pattern: 'duplicated', columns: [], relation, rows, side: 'right', text },
    rest: {
      relation: sql`(select a.* from ${matching(dialect, sql`${added.relation} a`, 'anti', sql`${relation} c`, isSame)})`,
      rows: added.rows - rows,
    },
  };
}
