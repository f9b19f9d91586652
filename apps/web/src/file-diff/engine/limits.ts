import { DEFAULT_ENVIRONMENT, DriftlineError, formatNumber, type DiffOptions } from '#model';
import { commandLine } from '#report';
import type { FileFacts } from './footer.js';

export type Options = Pick<DiffOptions, 'key' | 'mode' | 'rtol' | 'atol' | 'decimals' | 'exclude' | 'mask' | 'samples'>;

/** For each file, over the columns that are compared. Both files are held in the tab's memory. */
export const LIMITS = { rows: 5_000_000, values: 60_000_000, megabytes: 500 };

/** Why the files are too large for the browser, if they are. It needs only their footers. */
export function overLimit(left: FileFacts, right: FileFacts, options: Options): DriftlineError | undefined {
  const isCompared = (name: string): boolean =>
    !options.exclude?.includes(name) && [left, right].every(({ columns }) => columns.some((one) => one.name === name));
  for (const { uri, rows, columns, sizes } of [left, right]) {
    const compared = sizes.filter((_, index) => columns[index] && isCompared(columns[index].name));
    const total = (part: 'values' | 'bytes'): number => compared.reduce((sum, size) => sum + size[part], 0);
    const measures = [
      [rows, LIMITS.rows, 'rows'],
      [total('values'), LIMITS.values, 'values to compare'],
      [Math.ceil(total('bytes') / 1e6), LIMITS.megabytes, 'MB to compare once uncompressed'],
    ] as const;
    const [found, most, what] = measures.find(([size, limit]) => size > limit) ?? [];
    if (what) {
      const message = `${uri} has ${formatNumber(found)} ${what}, and the limit in the browser is ${formatNumber(most)}.`;
      return new DriftlineError('limit_exceeded', message);
    }
  }
  return undefined;
}

/** The same diff on the command line, in the folder of the files. A browser does not tell a file's folder, so namesakes get one each. */
export function commandOf(left: string, right: string, options: Options): string {
  const flags = (['key', 'mode', 'exclude', 'mask', 'rtol', 'atol', 'decimals'] as const).flatMap((name) =>
    name === 'mode' && options.mode === 'keyed'
      ? []
      : [options[name] ?? []].flat().flatMap((value) => [`--${name}`, String(value)]),
  );
  const paths =
    left === right
      ? [`BEFORE/${left}`, `AFTER/${right}`]
      : [left, right].map((name) => (name.startsWith('-') ? `./${name}` : name));
  return commandLine(['diff', ...paths, ...flags], DEFAULT_ENVIRONMENT);
}
