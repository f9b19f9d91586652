import { DriftlineError } from '#model';
import type { TableInfo } from './unity-table.js';

/** Spark's options that change which rows or fields a file has, each with the values that agree with Driftline's reader. */
const ONLY: Record<string, string[]> = {
  quote: ['"', '', '\0'],
  comment: ['', '\0'],
  linesep: ['\n', '\r\n', '\r'],
  skiprows: ['0'],
};

/** How to read a CSV table's files: the names of its columns, and the options of Spark that its properties hold. */
export function csvOptions(label: string, { properties, columns }: TableInfo): object {
  const given = new Map(
    Object.entries(properties ?? {}).flatMap(([key, text]) =>
      text === null ? [] : [[key.toLowerCase().replace(/^option\./, ''), text] as const],
    ),
  );
  const delimiter = (given.get('sep') ?? given.get('delimiter'))?.replace(/^\\t$/, '\t');
  const [odd] = [...given].filter(([key, text]) => Object.hasOwn(ONLY, key) && !ONLY[key]?.includes(text));
  const refused = delimiter !== undefined && delimiter.length !== 1 ? ['sep', delimiter] : odd;
  if (refused) {
    const message = `The CSV table ${label} sets ${refused[0]} to ${JSON.stringify(refused[1])}, which Driftline cannot follow.`;
    throw new DriftlineError('unsupported_table', `${message} Write it as Parquet or Delta.`);
  }
  const [header, marker, quote] = [given.get('header')?.toLowerCase(), given.get('nullvalue'), given.get('quote')];
  const encoding = given.get('encoding') ?? given.get('charset');
  const names = (columns ?? [])
    .filter(({ partition_index }) => (partition_index ?? null) === null)
    .toSorted((one, other) => (one.position ?? 0) - (other.position ?? 0))
    .map(({ name }) => name);
  return {
    ...(names.length > 0 && { names }),
    ...(header && { header: header === 'true' ? 1 : 'none' }),
    ...(delimiter && { delimiter }),
    ...(marker && { null: [marker] }),
    ...(quote !== undefined && quote !== '"' && { quote: 'none' }),
    ...(encoding && { encoding }),
  };
}
