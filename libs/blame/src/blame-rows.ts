import type { Engine } from '#engine';
import { MASKED, requireKey, type BlamedField, type BlamedRow, type BlameReport, type Problem } from '#model';
import { filterTable, parseExpression, Workspace } from '#engines';
import { chooseKey, keyNeeded, keysIn, type Key } from './choose-key.js';
import { comparisonsOf } from './comparisons.js';
import { findDeletion } from './find-deletion.js';
import { mayHold } from './may-hold.js';
import { presentRows } from './present-rows.js';
import { StateReader } from './state-reader.js';
import type { Timeline } from './timeline.js';
import { walkBack } from './walk-back.js';

export interface BlameOptions {
  where: string;
  /** Without it, the key is taken from `where`. */
  key?: string[];
  /** A name that the table lacks now masks a column that is seen to have had it. */
  mask: string[];
  limit: number;
}

/** For each field of the rows that match, the step of the timeline that last changed it. */
export async function blameRows(engine: Engine, timeline: Timeline, options: BlameOptions): Promise<BlameReport> {
  const { where, mask, limit } = options;
  const { state } = timeline;
  const reader = new StateReader(engine);
  const given: Key | undefined = options.key?.length
    ? { columns: [...new Set(options.key)], origin: 'given' }
    : undefined;
  requireKey(given?.columns ?? [], state);
  const { comparisons, complete } = comparisonsOf(await parseExpression(engine, where));
  const suspects = timeline.files.filter((file) => mayHold(file, state.columns, comparisons));

  const { matching, key, warnings } = await reader.read(state, suspects, async (table) => {
    const rows = await filterTable(engine, table, where, { mask });
    const keys = keysIn(comparisons);
    const chosen = given ?? (rows.rows === 0 ? keys[0] : await chooseKey(engine, keys, table, rows));
    return { matching: rows, key: chosen, warnings: table.warnings };
  });
  const report = (rest: Pick<BlameReport, 'rows' | 'truncated' | 'deleted'>, more: Problem[] = []): BlameReport => ({
    reportVersion: 1,
    table: state.uri,
    version: timeline.version,
    key: key?.columns ?? [],
    matched: matching.rows,
    ...rest,
    filesRead: reader.filesRead,
    warnings: [...warnings, ...more],
  });

  if (!key || matching.rows === 0) {
    const isOnKey = comparisons.every(({ column, operator }) => operator === '=' && key?.columns.includes(column));
    const namesKey = complete && isOnKey && key?.origin !== 'guessed';
    const deleted = namesKey ? await findDeletion(reader, timeline, where, comparisons) : null;
    return report({ rows: [], truncated: false, deleted });
  }

  return Workspace.with(engine, async (workspace) => {
    const present = await presentRows(reader, workspace, timeline, { matching, key: key.columns, mask, limit });
    const repeated = present.rows.filter(({ copies }) => copies > 1);
    if (repeated.length > 0 && !given)
      throw keyNeeded(state.uri, `several rows have the same ${key.columns.join(', ')}`);
    const { trails, seen } = await walkBack(reader, timeline, present, key);
    const hidden = new Set([...seen].filter(({ column }) => mask.includes(column.name)).map(({ at }) => at));
    const rows = trails.map(({ row, fields }): BlamedRow => ({
      key: Object.fromEntries(
        present.key.map(({ at, column }) => [column.name, hidden.has(at) ? MASKED : row.cells[at]!]),
      ),
      copies: row.copies,
      fields: [...fields].sort(([a], [b]) => a - b).map(([at, field]) => (hidden.has(at) ? masked(field) : field)),
    }));
    const message = `Rows that share their key (${key.columns.join(', ')}) cannot be told apart. Add a column to --key.`;
    const more = repeated.length > 0 ? [{ code: 'duplicate_keys', message }] : [];
    return report({ rows, truncated: present.truncated, deleted: null }, more);
  });
}

function masked(field: BlamedField): BlamedField {
  return field.change === 'updated' ? { ...field, before: MASKED, after: MASKED } : { ...field, after: MASKED };
}
