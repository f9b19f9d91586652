import { editClause, isGraveEffect, replayedEffectOf, touchOf } from '#model';
import type { EventRule } from '../rule.js';

/** An edit changed a node's output. A replay shows how much. Without one, it is known only that the output changed too. */
export const logicChanged: EventRule = {
  kind: 'event',
  name: 'logicChanged',
  severity: 'warn',
  family: 'logic',
  detect({ diff }) {
    const touch = touchOf(diff);
    if (!touch) return [];
    const before = diff.logic.map((change) => change.before).join(' ');
    const after = diff.logic.map((change) => change.after).join(' ');
    const effect = replayedEffectOf(diff);
    if (effect) {
      const column = effect.added + effect.removed > effect.changed ? null : (effect.columns[0]?.name ?? null);
      return [{ column, before, after, message: editClause(diff), grave: isGraveEffect(effect) }];
    }
    if (diff.table?.status !== 'different') return [];
    if (touch === 'unknown')
      return [{ column: null, before, after, message: `${editClause(diff)}, and so did its output` }];
    // A column that came or went has a finding of its own.
    const { schema, rows } = diff.table;
    const isKept = (name: string): boolean =>
      ![...schema.added, ...schema.removed].some((one) => one.name === name) &&
      !schema.renamed?.some(({ from, to }) => from === name || to === name);
    const mayDiffer = (name: string): boolean => !rows || rows.added > 0 || Object.hasOwn(rows.changedByColumn, name);
    const column = touch.rows ? null : touch.columns.find((name) => isKept(name) && mayDiffer(name));
    return touch.effect || column === undefined ? [] : [{ column, before, after, message: editClause(diff) }];
  },
};
