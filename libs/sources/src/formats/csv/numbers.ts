import { literal, sql, type Sql } from '#engine';
import { MAX_DECIMAL_DIGITS, type DataType } from '#model';
import { engineType } from '../../types/engine-type.js';

export type DecimalMark = 'point' | 'comma';

/** What a column's numbers need of a type. */
export interface NumberNeeds {
  wholeDigits: number;
  /** Without trailing zeros. */
  scale: number;
  /** Of the numbers that have no fraction. */
  min: number | bigint;
  max: number | bigint;
  exponent: boolean;
  nonFinite: boolean;
  /** Some number has digits that a float of this size would not give back. */
  beyond32: boolean;
  beyond64: boolean;
}

const SPACES = " '\u2019\u00A0\u202F";
const PATTERNS = { point: patternOf('.', ','), comma: patternOf(',', '.') };
const MAX_DIGITS = 1000;

/** A leading zero or plus sign makes a code, not a number. Lakhs are grouped as 12,34,567. */
function patternOf(mark: string, group: string): RegExp {
  const grouped = `[1-9]\\d{0,2}(?:[${group}${SPACES}]\\d{3})+|[1-9]\\d?(?:,\\d\\d)+,\\d{3}`;
  const whole = mark === '.' ? grouped : grouped.split('|')[0];
  return new RegExp(
    `^([-\u2212]?)(0|[1-9]\\d*|${whole}|(?=[${mark}]\\d))(?:[${mark}](\\d+))?(?:e([+-]?\\d{1,3}))?$`,
    'i',
  );
}

export function noNumbers(): NumberNeeds {
  return {
    wholeDigits: 1,
    scale: 0,
    min: 0,
    max: 0,
    exponent: false,
    nonFinite: false,
    beyond32: false,
    beyond64: false,
  };
}

/** Widens `needs` to hold the number. False if the text is not one. */
export function addNumber(needs: NumberNeeds, text: string, mark: DecimalMark): boolean {
  const match = text.length <= MAX_DIGITS && PATTERNS[mark].exec(text);
  if (!match) return /^-?(nan|inf|infinity)$/i.test(text) && (needs.nonFinite = true);
  const [, minus, grouped = '', fraction = '', exponent] = match;
  const whole = grouped.length > 4 ? grouped.replaceAll(/\D/g, '') : grouped;
  const all = (whole + fraction).replace(/^0+/, '');
  const digits = all.replace(/0+$/, '');
  needs.exponent ||= exponent !== undefined;
  if (digits === '') return true;

  const power = Number(exponent ?? 0) - fraction.length + all.length - digits.length;
  const size = Number(`${digits}e${power}`);
  needs.wholeDigits = Math.max(needs.wholeDigits, digits.length + power);
  needs.scale = Math.max(needs.scale, -power);
  if (power >= 0) {
    const integer = Number.isSafeInteger(size) ? size : BigInt(digits) * 10n ** BigInt(power);
    if (minus && -integer < needs.min) needs.min = -integer;
    if (!minus && integer > needs.max) needs.max = integer;
  }
  needs.beyond32 ||= !givesBack(Math.fround(size), digits, 6);
  needs.beyond64 ||= !givesBack(size, digits, 15);
  return true;
}

function givesBack(float: number, digits: string, safeDigits: number): boolean {
  if (float === 0 || float === Infinity || digits.length > 100) return false;
  if (digits.length <= safeDigits) return true;
  const spells = (text: string): boolean => text.replace('.', '').startsWith(`${digits}e`);
  return spells(float.toExponential()) || spells(float.toExponential(digits.length - 1));
}

export function numbersFit(needs: NumberNeeds, type: DataType): boolean {
  if (type.kind === 'float') return type.bits === 64 ? !needs.beyond64 : !needs.beyond32;
  if (needs.nonFinite) return false;
  if (type.kind === 'integer') {
    const end = 2n ** BigInt(type.bits - (type.signed ? 1 : 0));
    return needs.scale === 0 && needs.max < end && needs.min >= (type.signed ? -end : 0n);
  }
  if (type.kind !== 'decimal' || (needs.exponent && type.precision > MAX_DECIMAL_DIGITS)) return false;
  return needs.scale <= type.scale && needs.wholeDigits <= type.precision - type.scale;
}

/** The type that holds all these numbers. It is a float only where no exact type will do. */
export function numberType(all: NumberNeeds[]): DataType | undefined {
  const scale = Math.max(...all.map((needs) => needs.scale));
  const digits = Math.max(...all.map((needs) => needs.wholeDigits)) + scale;
  const types: DataType[] = [
    { kind: 'integer', bits: 64, signed: true },
    { kind: 'decimal', precision: digits <= 18 ? 18 : Math.max(digits, MAX_DECIMAL_DIGITS), scale },
    { kind: 'float', bits: 64 },
  ];
  return types.find((type) => all.every((needs) => numbersFit(needs, type)));
}

/** The SQL twin of `addNumber`, for texts that it accepted and a type that they fit. */
export function readNumber(text: Sql, mark: DecimalMark, needs: NumberNeeds, type: DataType, plain: boolean): Sql {
  const [from, to] = mark === 'point' ? [`\u2212,${SPACES}`, '-'] : [`\u2212,.${SPACES}`, '-.'];
  const spelled = plain ? text : sql`translate(${text}, ${literal(from)}, ${literal(to)})`;
  const number = needs.exponent && type.kind !== 'float' ? withoutExponent(spelled) : spelled;
  // The cast refuses -0.0, the only number with a sign that fits.
  if (type.kind === 'integer' && !type.signed) return sql`cast(ltrim(${number}, '-') as ${engineType(type)})`;
  if (type.kind !== 'decimal' || type.precision <= MAX_DECIMAL_DIGITS)
    return sql`cast(${number} as ${engineType(type)})`;
  const unsignedZero = sql`regexp_replace(${number}, '^-([0.]*)$', '\\1')`;
  const whole = sql`regexp_replace(split_part(${unsignedZero}, '.', 1), '^(-?)$', '\\10')`;
  if (type.scale === 0) return whole;
  return sql`(${whole} || '.' || rpad(split_part(${number}, '.', 2), ${literal(type.scale)}, '0'))`;
}

/** DuckDB 2.0 casts the digits before it applies the exponent, so it refuses 0.0000001e9 and can read a long number as 0. */
function withoutExponent(number: Sql): Sql {
  const part = (pattern: string): Sql => sql`regexp_extract(${number}, ${literal(pattern)}, 1)`;
  const [sign, whole, fraction] = [part('^(-?)'), part('^-?(\\d*)'), part('\\.(\\d*)')];
  const power = sql`try_cast(${part('[eE](.*)')} as integer)`;
  const zeros = sql`repeat('0', abs(${power}))`;
  const digits = sql`(${zeros} || ${whole} || ${fraction} || ${zeros})`;
  const point = sql`(abs(${power}) + length(${whole}) + ${power})`;
  const moved = sql`${sign} || '0' || ltrim(left(${digits}, ${point}), '0') || '.' || rtrim(substr(${digits}, ${point} + 1), '0')`;
  return sql`if(${power} is null, ${number}, ${moved})`;
}
