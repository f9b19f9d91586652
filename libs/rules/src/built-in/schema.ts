import { certainRenames, isRetyped, typeName, type ColumnProfile, type NodeState } from '#model';
import type { Evidence, EventRule } from '../rule.js';
import { columnIn } from './columns.js';
import { isWidening } from './widening.js';

const schemaRule = { kind: 'event', family: 'schema' } as const;

export const columnAdded: EventRule = {
  ...schemaRule,
  name: 'columnAdded',
  severity: 'warn',
  detect: ({ diff }) =>
    (diff.table?.schema.added ?? []).map(({ name, type }) => ({
      column: name,
      before: null,
      after: type,
      message: `column ${name} (${type}) was added`,
    })),
};

export const columnRemoved: EventRule = {
  ...schemaRule,
  name: 'columnRemoved',
  severity: 'fail',
  detect: ({ diff }) =>
    (diff.table?.schema.removed ?? []).map(({ name, type }) => ({
      column: name,
      before: type,
      after: null,
      message: `column ${name} (${type}) was removed`,
    })),
};

export const columnRetyped: EventRule = {
  ...schemaRule,
  name: 'columnRetyped',
  severity: 'fail',
  detect: (evidence) =>
    retypes(evidence).map(({ name, from, to, was }) => {
      const now = columnIn(evidence.after, name);
      const ordinary = !!was && !!now && (isFloatedForNulls(was, now) || isFloatedForNulls(now, was));
      const widened = !!was && !!now && isWidening(was.type, now.type);
      const message = `column ${name} ${widened ? 'was widened' : 'changed'} from ${from} to ${to}`;
      return { column: name, before: from, after: to, message, mild: widened || ordinary, ordinary };
    }),
};

/** A column with no values takes any type in a diff, so after such a day it is held to the type that it last had. */
function retypes({ diff, before, after, earlier = [], hasInferredTypes }: Evidence): Retype[] {
  const seen = (diff.table?.schema.retyped ?? []).map((one) => ({ ...one, was: columnIn(before, one.name) }));
  if (!before || hasInferredTypes) return seen;
  const unseen = (after.profile?.columns ?? []).flatMap(({ name, type }): Retype[] => {
    if (filledIn(before, name) || !columnIn(before, name) || !filledIn(after, name)) return [];
    const was = earlier.map((state) => filledIn(state, name)).findLast(Boolean);
    const isNews = was && isRetyped(was.type, type) && !seen.some((one) => one.name === name);
    return isNews ? [{ name, from: typeName(was.type), to: typeName(type), was }] : [];
  });
  return [...seen, ...unseen];
}

interface Retype {
  name: string;
  from: string;
  to: string;
  was: ColumnProfile | undefined;
}

function filledIn(state: NodeState, name: string): ColumnProfile | undefined {
  const column = columnIn(state, name);
  return column && column.nulls < (state.profile?.rows ?? 0) ? column : undefined;
}

/** pandas holds integers as doubles for just as long as one of them is NULL. Past 2^53, that loses digits. */
function isFloatedForNulls(integers: ColumnProfile, floats: ColumnProfile): boolean {
  if (integers.type.kind !== 'integer' || typeName(floats.type) !== 'DOUBLE') return false;
  const { min, max, top, numeric } = floats;
  const values = [min, max, ...top.map(({ value }) => value)].filter((value) => value !== null);
  const isWhole = values.every((value) => Number.isSafeInteger(value)) && Number.isInteger(numeric?.sum ?? 0);
  return integers.nulls === 0 && floats.nulls > 0 && isWhole;
}

export const columnRenamed: EventRule = {
  ...schemaRule,
  name: 'columnRenamed',
  severity: 'warn',
  detect: ({ diff }) =>
    (diff.table ? certainRenames(diff.table.schema) : []).map(({ from, to }) => ({
      column: to,
      before: from,
      after: to,
      message: `column ${from} was renamed to ${to}`,
    })),
};
