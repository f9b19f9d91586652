import { InvalidArgumentError } from 'commander';
import { z } from 'zod';
import { DriftlineError, Duration } from '#model';

/** A mistake in the command line. */
export const usage = (message: string): DriftlineError => new DriftlineError('invalid_option', `${message}.`);

// Each parses one flag's value, as commander calls it.

export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function amount(value: string): number {
  if (value.trim() === '' || !(Number(value) >= 0) || Number(value) === Infinity) {
    throw new InvalidArgumentError('It must be a number, 0 or more.');
  }
  return Number(value);
}

export function wholeNumber(value: string): number {
  if (!/^\d{1,15}$/.test(value)) throw new InvalidArgumentError('It must be a whole number, 0 or more.');
  return Number(value);
}

export const HTML_NAME = /\.html?$/i;

/** The ending keeps a slip such as `diff --html a.parquet b.parquet` from overwriting a table. */
export function htmlFile(value: string): string {
  if (!HTML_NAME.test(value)) throw new InvalidArgumentError('It must name a file that ends in .html.');
  return value;
}

/** `NAME=VALUE`, repeatable. The name may itself hold a `=`. */
export function assignments(value: string, earlier: Record<string, string> = {}): Record<string, string> {
  const at = value.lastIndexOf('=');
  if (at <= 0 || at === value.length - 1) throw new InvalidArgumentError('It must be two parts joined by "=".');
  return { ...earlier, [value.slice(0, at)]: value.slice(at + 1) };
}

/** A date, a time or how long ago. A time with no offset is UTC. */
export function since(value: string): Date {
  const zoned = z.union([z.iso.date(), z.iso.datetime({ offset: true })]);
  if (zoned.safeParse(value).success) return new Date(value);
  if (z.iso.datetime({ local: true }).safeParse(value).success) return new Date(`${value}Z`);
  const ago = Duration.safeParse(value);
  if (ago.success) return new Date(Math.max(0, Date.now() - ago.data));
  throw new InvalidArgumentError(
    'It must be a date, a time or an age, such as 2026-12-01, 2026-12-01T02:00:00Z or 30d.',
  );
}

export function positiveNumber(value: string): number {
  if (!/^[1-9]\d{0,14}$/.test(value)) throw new InvalidArgumentError('It must be a whole number, 1 or more.');
  return Number(value);
}
