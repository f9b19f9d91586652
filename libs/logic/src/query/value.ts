import { createHash } from 'node:crypto';
import type { ColumnRef } from '#model';

/** What is known of an expression. */
export interface Value {
  /**
   * How it is computed from the inputs, whatever aliases and CTEs lie between. Over the same rows, two values with one
   * signature are equal.
   */
  signature: string;
  /** An input's column is always the same object. */
  from: ReadonlySet<ColumnRef>;
  isCopy?: boolean;
  isVolatile?: boolean;
  /** It can differ from row to row. */
  varies?: boolean;
  /** It holds an aggregate of its own SELECT. */
  aggregates?: boolean;
  /** It holds a window of its own SELECT. */
  hasWindow?: boolean;
  /** It makes several rows of one, as `unnest` does. */
  expands?: boolean;
}

/** The result of an operation on values. */
export function derived(operation: string, operands: readonly Value[] = []): Value {
  const text = `${operation.length}:${operation}${operands.map(({ signature }) => signature).join()}`;
  const sources = operands.map(({ from }) => from).filter(({ size }) => size > 0);
  const any = (trait: keyof Value): boolean => operands.some((operand) => operand[trait]);
  return {
    signature: createHash('sha256').update(text).digest('base64'),
    from: (sources.length === 1 && sources[0]) || new Set(sources.flatMap((from) => [...from])),
    isVolatile: any('isVolatile'),
    varies: any('varies'),
    aggregates: any('aggregates'),
    hasWindow: any('hasWindow'),
    expands: any('expands'),
  };
}

/** For an operation to which neither the order of its operands nor their repetition matters. */
export function derivedFromSet(operation: string, operands: readonly Value[]): Value {
  const distinct = [...new Map(operands.map((operand) => [operand.signature, operand])).values()];
  return derived(
    operation,
    distinct.sort((a, b) => (a.signature < b.signature ? -1 : 1)),
  );
}

/** The same value, told apart from one that is written alike in another place. */
export function marked(mark: string, value: Value): Value {
  return { ...derived(mark, [value]), isCopy: value.isCopy, varies: true };
}

/** Where it is not known which of them a name means. */
export function eitherOf(values: readonly Value[]): Value | undefined {
  const [first] = values;
  return values.every(({ signature }) => signature === first?.signature) ? first : derived('either', values);
}
