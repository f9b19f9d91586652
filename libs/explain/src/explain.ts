import { join, literal, sql } from '#engine';
import type { Explanation } from '#model';
import { both, type Handling } from '#query';
import { MIN_ROWS, type Claim, type Edits, type Evidence } from './claim.js';
import { keylessEdits } from './keyless-edits.js';
import { consistentRemaps, findRemaps } from './remaps.js';
import { rowClaims } from './row-claims.js';
import { findSegments, type Segment } from './segments.js';
import { valueClaims } from './value-claims.js';
import { inRows, shown } from './wording.js';

/** What happened to the rows that differ. A sample may suggest a pattern, but every count is over all of them. */
export async function explain(evidence: Evidence, { observe, countsOnly }: Handling = {}): Promise<Explanation[]> {
  const { connection, plan, table, counts } = evidence;
  const unpaired = both((side) => {
    const outcome = side === 'left' ? 'removed' : 'added';
    return { relation: sql`(select * from ${table} where outcome = ${literal(outcome)})`, rows: counts[outcome] };
  });
  const keyless = plan.mode === 'multiset' ? await keylessEdits(evidence, unpaired) : undefined;
  const edits = keyless?.edits ?? pairedEdits(evidence);
  const { left: removed, right: added } = keyless?.rest ?? unpaired;
  const changed = { relation: edits.relation, rows: counts.changed + counts.added - added.rows };
  const edited = keyless?.edits.columns.map(({ column }) => [column.name, changed.rows] as const);
  await observe?.(evidence, {
    added,
    removed,
    changed,
    changedByColumn: edited ? Object.fromEntries(edited) : counts.changedByColumn,
  });

  if (countsOnly) return [];

  const values = await valueClaims(connection, edits);
  const unexplained = edits.columns.filter(({ column }) => !values.some(({ columns }) => columns.includes(column)));
  const remaps = await findRemaps(evidence, { ...edits, columns: unexplained });
  const rest = keyless && values.length + remaps.length > 0 ? keyless.rest : unpaired;
  const rows = await rowClaims(evidence, rest);

  const segments = await findSegments(evidence, [...values, ...remaps, ...rows]);
  const mappings = await consistentRemaps(evidence, remaps, segments, rest.left.relation);
  // The rows that are left over from an edit mean nothing to a reader who is not told of the edit.
  const isOrphan = ({ pattern }: Claim): boolean =>
    pattern === 'segment' && rest !== unpaired && values.length + mappings.length === 0;
  return [...values, ...mappings, ...rows.filter((claim) => !isOrphan(claim))]
    .filter((claim) => claim.pattern !== 'segment' || segments.has(claim))
    .sort((one, other) => placeOf(one) - placeOf(other))
    .map((claim) =>
      explanationOf(claim, evidence, claim.columns.some(({ masked }) => masked) ? undefined : segments.get(claim)),
    );
}

const MAX_COLUMNS = 24;

function pairedEdits({ plan, table, counts }: Evidence): Edits {
  const changes = new Map(Object.entries(counts.changedByColumn));
  const columns = plan.columns
    .map((column) => ({ column, changed: changes.get(column.name) ?? 0 }))
    .filter(({ changed }) => changed >= MIN_ROWS)
    .sort((one, other) => other.changed - one.changed);
  const only: Edits['only'] = (values, condition) =>
    sql`(select ${join(values)} from ${table} where outcome = 'changed' and ${condition})`;
  return {
    relation: sql`(select * from ${table} where outcome = 'changed')`,
    only,
    columns: columns.slice(0, MAX_COLUMNS),
  };
}

function placeOf({ columns }: Claim): number {
  return columns[0]?.id ?? Number.MAX_SAFE_INTEGER;
}

function explanationOf(claim: Claim, { editable }: Evidence, segment?: Segment): Explanation {
  const { pattern, columns, rows, changed } = claim;
  const isWhole = rows === editable || rows === segment?.rows;
  const text = changed === undefined ? claim.text : `${claim.text} ${inRows(rows, changed, isWhole)}`;
  const known = { column: columns[0]?.name ?? null, pattern, rows };
  if (!segment) return { ...known, where: null, message: text };
  const { column, value } = segment;
  const condition = `${column.name} ${value === null ? 'NULL' : `= ${shown(value, column.form.kind === 'text')}`}`;
  // "All 7 rows where …" would claim the whole segment, so that is said only when it is so.
  const link = pattern === 'segment' ? ' have' : columns.length > 0 && segment.rows === rows ? ' where' : ', all with';
  const message = `${text}${link} ${link === ' where' && value === null ? `${column.name} is NULL` : condition}`;
  return { ...known, where: { column: column.name, value }, message };
}
