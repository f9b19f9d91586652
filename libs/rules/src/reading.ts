import { formatNumber, formatPercent, type Unit } from '#model';
import type { Evidence, Move, ThresholdRule } from './rule.js';

/** How far a measure moved between two states. */
export interface Reading {
  before: number;
  after: number;
  /** Signed, in the threshold's unit. */
  observed: number;
  /** What `observed` would be had the measure moved to `after` from another value. */
  observedFrom(before: number): number;
  slight: boolean;
  message: string;
}

export function readingOf(
  rule: ThresholdRule,
  evidence: Evidence,
  column: string | null,
  unit: Unit,
): Reading | undefined {
  if (evidence.before === null) return undefined;
  const before = rule.stepwise ? 0 : rule.valueOf(evidence.before, column, null);
  const after = rule.valueOf(evidence.after, column, evidence.before);
  if (typeof before !== 'number' || typeof after !== 'number') return undefined;
  const restated = rule.restate?.({ evidence, column, before, after });
  const move = { evidence, column, before: restated?.before ?? before, after: restated?.after ?? after };
  const observedFrom = (from: number): number => {
    // A share of 0 is taken as a share of 1, so that it stays finite.
    const yardstick = rule.yardstick?.({ ...move, before: from }, unit) ?? ((unit === 'share' && Math.abs(from)) || 1);
    return move.after === from ? 0 : finite((move.after - from) / yardstick);
  };
  return {
    before: move.before,
    after: move.after,
    observed: observedFrom(move.before),
    observedFrom,
    slight: rule.isSlight?.(move) ?? false,
    message: restated?.message ?? messageOf(rule, move, unit),
  };
}

export const formatOf = (rule: ThresholdRule, value: number): string => (rule.format ?? formatNumber)(value);

function messageOf(rule: ThresholdRule, move: Move, unit: Unit): string {
  const { column, before, after } = move;
  const isRelative = unit === 'share' && before !== 0 && rule.yardstick?.(move, unit) === undefined;
  const share = isRelative ? ` ${formatPercent(Math.abs((after - before) / before))},` : '';
  const span = `from ${formatOf(rule, before)} to ${formatOf(rule, after)}`;
  return `${rule.label(column)} ${after > before ? 'rose' : 'fell'}${share} ${span}`;
}

const finite = (number: number): number => Math.max(-Number.MAX_VALUE, Math.min(Number.MAX_VALUE, number));
