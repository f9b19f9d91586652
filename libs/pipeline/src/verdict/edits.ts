import { diffLogic, type NodeComparison } from '#causes';
import { isGraveEffect, touchOf } from '#model';
import type { Verdict } from '#rules';
import type { CheckedNode } from './compared.js';
import type { Linked } from './inputs.js';

/** The model asks what this run did, so for it an edit is one since the run before. A proof is of the edit since the baseline. */
export function editOf({ record, before, habits }: CheckedNode, diff: NodeComparison): Linked['edit'] {
  const last = habits?.last ?? before;
  if (!last || (last === before ? diff.logic : diffLogic(last.node, record.node)).length === 0) return undefined;
  const earlier = before ? diffLogic(before.node, last.node) : [];
  const wasAsBaseline = touchOf({ logic: earlier, table: null, proof: last.proof ?? undefined }) === undefined;
  const touch = touchOf(diff);
  if (!touch) return wasAsBaseline ? undefined : 'slight';
  if (!wasAsBaseline || touch === 'unknown') return 'edited';
  return touch.effect && !isGraveEffect(touch.effect) ? 'slight' : 'edited';
}

/** Without what the model found of the same rows or column as a replay did, which has the exact count. */
export function withoutRestated(verdicts: Verdict[], diff: NodeComparison): Verdict[] {
  const touch = touchOf(diff);
  const edit = verdicts.find(({ rule, severity }) => rule === 'logicChanged' && severity === 'fail');
  if (!edit || typeof touch !== 'object' || !touch.effect) return verdicts;
  return verdicts.filter(
    ({ rule, column, measure, segment, isInherited }) =>
      !measure || segment || isInherited || column !== edit.column || rule === 'repeatedKeys',
  );
}
