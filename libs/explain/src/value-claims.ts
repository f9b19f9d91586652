import { join, literal, sql, type Sql } from '#engine';
import type { PlannedColumn } from '#model';
import { aggregateEach, both, changedIn, same, sideValueOf, type Connection, type Dialect } from '#query';
import { isNearlyAll, type Claim, type Edits, type Guess } from './claim.js';
import { sampleMoves, type Move } from './measures.js';
import { quantityGuesses } from './quantity-guesses.js';

interface Candidate {
  pattern: string;
  columns: PlannedColumn[];
  holds: Sql;
  text: string;
  /** An aggregate: the changed rows that the rule should cover. */
  changed: Sql;
}

/** At most one claim for each column: of the rules that hold in nearly all its changed rows, the one that holds in most. */
export async function valueClaims(connection: Connection, edits: Edits): Promise<Claim[]> {
  if (edits.columns.length === 0) return [];
  const moves = await sampleMoves(connection, edits);
  const { dialect } = connection;
  const movesOf = (column: PlannedColumn): Move[] => moves.filter(({ id }) => id === column.id);
  const singles = edits.columns.flatMap(({ column, changed }) =>
    [...plainGuesses(column, dialect), ...quantityGuesses(column, movesOf(column), dialect)].map(
      ({ pattern, holds, text, maskedText = text }): Candidate => ({
        pattern,
        columns: [column],
        // An overflow makes the row an exception to the rule.
        holds: sql`(${changedIn(column)} and ${dialect.attempt(holds)})`,
        text: `${column.name} ${column.masked ? maskedText : text}`,
        changed: literal(changed),
      }),
    ),
  );
  const candidates = [...swaps(edits), ...singles];
  const totals = await aggregateEach(
    connection,
    candidates,
    ({ holds, changed }) => dialect.list([sql`count_if(${holds})`, changed]),
    edits.relation,
  );
  const proven = totals
    .map(([candidate, counts]) => {
      const [rows, changed] = [counts].flat();
      return { ...candidate, rows: Number(rows), changed: Number(changed) };
    })
    .filter(({ rows, changed }) => isNearlyAll(rows, changed))
    .sort((one, other) => other.columns.length - one.columns.length || other.rows - one.rows);

  const claims: Claim[] = [];
  for (const { pattern, columns, holds, text, rows, changed } of proven) {
    if (claims.some((claim) => claim.columns.some((column) => columns.includes(column)))) continue;
    const relation = sql`(select * from ${edits.relation} where ${holds})`;
    const only = (values: Sql[]): Sql => edits.only(values, holds);
    claims.push({ pattern, columns, relation, only, rows, side: 'left', text, changed });
  }
  return claims;
}

/** Unicode's space separators. */
const SEPARATORS = literal(
  ' \u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000',
);
const SPACE = literal(' \t\n\r\u00a0');

function plainGuesses(column: PlannedColumn, { recase }: Dialect): Guess[] {
  const { left, right } = both((side) => sideValueOf(column, side));
  const nulls = [
    { pattern: 'nulled', holds: sql`${right} is null`, text: 'became NULL' },
    { pattern: 'filled', holds: sql`${left} is null`, text: 'went from NULL to a value' },
  ];
  if (column.form.kind !== 'text') return nulls;
  const upper = (text: Sql): Sql => recase?.('upper', text) ?? sql`upper(${text})`;
  const lower = (text: Sql): Sql => recase?.('lower', text) ?? sql`lower(${text})`;
  const recased = { pattern: 'caseChanged', maskedText: 'changed case' };
  const trims = [sql`both ${SPACE}`, sql`leading ${SPACE}`, sql`trailing ${SPACE}`, sql`both ${SEPARATORS}`].map(
    (ends) => sql`trim(${ends} from ${left})`,
  );
  return [
    ...nulls,
    { ...recased, holds: sql`${right} = ${upper(left)}`, text: 'was changed to upper case' },
    { ...recased, holds: sql`${right} = ${lower(left)}`, text: 'was changed to lower case' },
    { ...recased, holds: sql`${lower(right)} = ${lower(left)}`, text: 'changed case' },
    { pattern: 'trimmed', holds: sql`${right} in (${join(trims)})`, text: 'was trimmed' },
  ];
}

function swaps({ columns }: Edits): Candidate[] {
  const kindOf = ({ form }: PlannedColumn): string =>
    form.kind === 'integer' && form.bits < 128 ? form.kind : JSON.stringify(form);
  return columns.flatMap(({ column: one, changed }, index) =>
    columns.slice(index + 1).flatMap(({ column: other, changed: otherChanged }) => {
      const most = Math.max(changed, otherChanged);
      if (kindOf(one) !== kindOf(other) || !isNearlyAll(Math.min(changed, otherChanged), most)) return [];
      const holds = sql`(${changedIn(one)} and ${changedIn(other)}
        and ${same(sideValueOf(one, 'left'), sideValueOf(other, 'right'))}
        and ${same(sideValueOf(other, 'left'), sideValueOf(one, 'right'))})`;
      const pair = [one, other].sort((first, second) => first.id - second.id);
      const text = `${pair.map(({ name }) => name).join(' and ')} were swapped`;
      const either = sql`count_if(${changedIn(one)} or ${changedIn(other)})`;
      return [{ pattern: 'swapped', columns: pair, holds, text, changed: either }];
    }),
  );
}
