import { counted, listed, type ColumnProfile, type NodeState } from '#model';
import { WHOLE_NODE, type Evidence, type ThresholdRule } from '../rule.js';
import { columnIn, isNamedLikeId } from './columns.js';

/** Fewer rows can be unique by chance. */
const LEAST_ROWS_FOR_ID = 100;

/** The rows beyond the first of their key. Without a key, the first column serves if it is named like an id. */
export const repeatedKeys: ThresholdRule = {
  kind: 'threshold',
  name: 'repeatedKeys',
  defaults: { unit: 'amount', fail: 0, direction: 'up' },
  yieldsTo: ['rowCount'],
  columns: WHOLE_NODE,
  valueOf(state) {
    const id = idColumnOf(state);
    return state.profile?.repeatedKeys ?? (id && state.profile!.rows - id.nulls - id.distinct);
  },
  label: () => 'rows that repeat a key',
  isOrdinary({ evidence, before, after }) {
    const [was, now] = [evidence.before!.profile!, evidence.after.profile!];
    // A key that was set or removed since the baseline counts something else.
    if ((was.repeatedKeys === null) !== (now.repeatedKeys === null)) return true;
    if (now.repeatedKeys === null) return before > 0 || !lostItsOnlyId(evidence);
    return before > 0 && after / now.rows < (2 * before) / was.rows + 0.01;
  },
  restate({ evidence: { key, after: state }, before, after }) {
    if (before > 0) return undefined;
    const mild = state.profile!.repeatedKeys === null;
    const names = mild ? idColumnOf(state)!.name : listed(key);
    return {
      message: `${names} ${key.length > 1 ? 'are' : 'is'} no longer unique: ${counted(after, 'row')} too many`,
      mild,
    };
  },
};

function idColumnOf({ profile }: NodeState): ColumnProfile | undefined {
  const first = profile?.columns[0];
  return first?.distinctIsExact && isNamedLikeId(first.name) ? first : undefined;
}

/** Where another column is still unique, the rows are not copies, and the first column only happened to be. */
function lostItsOnlyId({ before, after }: Evidence): boolean {
  const { rows, columns } = after.profile!;
  const isSameColumn = columnIn(before, columns[0]!.name) === idColumnOf(before!);
  return isSameColumn && before!.profile!.rows >= LEAST_ROWS_FOR_ID && columns.every(({ distinct }) => distinct < rows);
}
