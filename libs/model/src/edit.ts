import { changesValues, type EditedLine, type Effect } from './proof.js';
import { LOGIC_WORDS, type NodeDiff } from './run-diff.js';
import { columnNamesOf } from './table-diff.js';
import { counted, formatNumber, formatPercent, listed } from './wording.js';

type Edited = Pick<NodeDiff, 'logic' | 'table' | 'proof'>;

/** What an edit changed or, short of a replay, can have changed. */
export interface Touch {
  columns: string[];
  rows: boolean;
  /** Set where a replay measured it. */
  effect?: Effect;
}

/** Undefined where the logic is as it was, or its edit is shown to change nothing. */
export function touchOf({ logic, table, proof }: Edited): Touch | 'unknown' | undefined {
  if (logic.length === 0) return undefined;
  const edit = proof?.edit;
  let touch: Touch;
  if (edit?.basis === 'replay') {
    const { effect } = edit;
    const { addedColumns, removedColumns, retypedColumns = [] } = effect;
    const columns = [...effect.columns.map(({ name }) => name), ...addedColumns, ...removedColumns, ...retypedColumns];
    const rows = effect.added + effect.removed > 0 || (effect.changed > 0 && effect.columns.length === 0);
    touch = { columns, rows, effect };
  } else if (edit?.basis === 'columns' && logic.every(({ kind }) => kind === 'sql')) {
    touch = edit.touches;
    // SQL that gives other columns than the table has is not all of the node's logic.
    const names = columnNamesOf(table);
    if (names.length > 0 && touch.columns.some((name) => !names.includes(name))) return 'unknown';
  } else return 'unknown';
  return touch.rows || touch.columns.length > 0 ? touch : undefined;
}

/** Its logic was edited, and that changed nothing. */
export const isRefactored = (node: Edited): boolean => node.logic.length > 0 && touchOf(node) === undefined;

/** An edit that leaves all but this share of the rows as they were is slight. */
const GRAVE_SHARE = 0.01;

export function isGraveEffect(effect: Effect): boolean {
  return rowsAffected(effect) >= Math.max(1, GRAVE_SHARE * effect.rowsWithout);
}

/** A row that went as another came counts once. */
export const rowsAffected = ({ added, removed, changed }: Effect): number => Math.max(added, removed) + changed;

/** Such as `drops 18,608 of 115,636 rows (16.1%)`. */
export function effectClause(effect: Effect): string {
  const { rowsWithout, added, removed, changed, columns, addedColumns, removedColumns, retypedColumns = [] } = effect;
  const ofAll = (rows: number): string =>
    rows === rowsWithout && rows > 1
      ? `all ${counted(rows, 'row')}`
      : `${formatNumber(rows)} of ${counted(rowsWithout, 'row')} (${formatPercent(rows / rowsWithout)})`;
  const [only, second] = columns;
  const how = only?.how && !second ? `: ${only.how}` : '';
  const where = only ? `${listed(columns.map(({ name }) => name))} in ` : '';
  const named = (verb: string, names: string[]): string | false =>
    names.length > 0 && `${verb} the column${names.length > 1 ? 's' : ''} ${listed(names)}`;
  const clauses = [
    removed > 0 && `drops ${ofAll(removed)}`,
    added > 0 && `adds ${counted(added, 'row')}${removed > 0 ? '' : ` to ${formatNumber(rowsWithout)}`}`,
    named('adds', addedColumns),
    named('drops', removedColumns),
    named('retypes', retypedColumns),
    changed > 0 && `changes ${where}${ofAll(changed)}${how}`,
  ].filter((clause) => clause !== false);
  return clauses.length > 0 ? listed(clauses, clauses.length) : 'changes nothing';
}

/** What was edited and what that did, as far as it is known: `line 4 added the filter …, which drops …`. */
export function editClause(node: Edited): string {
  const edit = node.proof?.edit;
  const touch = touchOf(node);
  const changed = `its ${listed(node.logic.map(({ kind }) => LOGIC_WORDS[kind]))} changed`;
  if (typeof touch !== 'object' || !edit || edit.basis === 'none') return changed;
  const what = edit.lines.length > 0 ? linesClause(edit.lines) : changed;
  if (touch.effect) return `${what}, which ${effectClause(touch.effect)}`;
  return `${what}, which can change ${touch.rows ? 'the rows that it has' : listed(touch.columns)}`;
}

function linesClause(lines: readonly EditedLine[]): string {
  const where = lines.some(({ isCompiled }) => isCompiled) ? ' of the compiled SQL' : '';
  const places = `lines ${listed(lines.map(({ line }) => String(line)))}${where}`;
  // One macro makes the same edit in each place that calls it.
  if (lines.length > 1 && lines.every(({ isCompiled }) => isCompiled)) return `a macro or a variable changed ${places}`;
  if (lines.length > 2) return `${places} were edited`;
  return listed(lines.map(({ line, did }) => `line ${line}${where} ${did}`));
}

/** Whether a replay showed that the edit changed the rows or their values, and not only the schema. */
export function replayedEffectOf(node: Edited): Effect | undefined {
  const touch = touchOf(node);
  return typeof touch === 'object' && touch.effect && changesValues(touch.effect) ? touch.effect : undefined;
}
