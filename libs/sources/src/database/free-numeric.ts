import { literal, sql, type Sql } from '#engine';
import { MAX_DECIMAL_DIGITS, type DataType } from '#model';
import { engineType } from '../types/engine-type.js';

/** The most digits that a column's numbers have before and after the point, without padding zeros. */
export interface Digits {
  whole: number;
  fraction: number;
}

const USUAL_SCALE = 18;

/** The type of a number with no declared precision. It is the same for most values, so new rows do not retype it. */
export function freeNumericType({ whole, fraction }: Digits): DataType {
  const scale = Math.max(fraction, Math.min(USUAL_SCALE, MAX_DECIMAL_DIGITS - whole));
  return { kind: 'decimal', precision: Math.max(MAX_DECIMAL_DIGITS, whole + scale), scale };
}

/** Whether such numbers can all take `type` with nothing lost. */
export function fits({ whole, fraction }: Digits, type: DataType): boolean {
  if (type.kind === 'decimal') return fraction <= type.scale && whole <= type.precision - type.scale;
  return type.kind === 'integer' && type.signed && fraction === 0 && 10 ** whole < 2 ** (type.bits - 1);
}

export const withoutTrailingZeros = (text: Sql): Sql =>
  sql`if(contains(${text}, '.'), rtrim(rtrim(${text}, '0'), '.'), ${text})`;

/** A number's text as the `engineType` of a type that it `fits`. */
export function numberAs(text: Sql, type: DataType): Sql {
  if (type.kind !== 'decimal' || type.precision <= MAX_DECIMAL_DIGITS || type.scale === 0) {
    return sql`cast(${text} as ${engineType(type)})`;
  }
  return sql`(split_part(${text}, '.', 1) || '.' || rpad(split_part(${text}, '.', 2), ${literal(type.scale)}, '0'))`;
}
