import type { ColumnProfile, NodeState, RowsProfile } from '#model';
import type { Evidence } from '../rule.js';

/** The columns whose values matter. */
export function judgedColumns({ after, exclude }: Evidence): ColumnProfile[] {
  return (after.profile?.columns ?? []).filter(({ name }) => !exclude.includes(name));
}

export const namesOf = (columns: readonly ColumnProfile[]): string[] => columns.map(({ name }) => name);

/** The numeric columns that measure something. */
export function quantities(evidence: Evidence): string[] {
  return namesOf(judgedColumns(evidence).filter((column) => column.numeric && !isIdentifier(evidence, column)));
}

const indexes = new WeakMap<RowsProfile, Map<string, ColumnProfile>>();

export function columnIn(state: NodeState | null | undefined, name: string): ColumnProfile | undefined {
  const profile = state?.profile;
  if (!profile) return undefined;
  if (!indexes.has(profile)) indexes.set(profile, new Map(profile.columns.map((column) => [column.name, column])));
  return indexes.get(profile)!.get(name);
}

const IDENTIFIER_NAME = /(^|[_\s.-])(id|key|sk|pk|uuid)$|^id[_\s]/i;
const CAMEL_CASE_IDENTIFIER = /[a-z](Id|ID|Key)$/;

export const isNamedLikeId = (name: string): boolean => IDENTIFIER_NAME.test(name) || CAMEL_CASE_IDENTIFIER.test(name);

/** A key, a column named like one, or a counter. Its values name rows and measure nothing. */
export function isIdentifier({ key, before }: Evidence, after: ColumnProfile): boolean {
  const { name } = after;
  return key.includes(name) || isNamedLikeId(name) || (isCounter(columnIn(before, name) ?? after) && isCounter(after));
}

function isCounter({ type, numeric, distinct, min, max }: ColumnProfile): boolean {
  if (type.kind !== 'integer' || numeric === null || numeric.count < 3) return false;
  return distinct >= 0.9 * numeric.count && Number(max) - Number(min) < 1.5 * numeric.count;
}

/** No row was removed and none changed in this column, so the difference of the two profiles is the new rows'. */
export function onlyGainedRows({ diff }: Evidence, column: string): boolean {
  const rows = diff.table?.rows;
  if (!rows || rows.removed > 0) return false;
  return !(Object.hasOwn(rows.changedByColumn, column) && rows.changedByColumn[column]);
}
