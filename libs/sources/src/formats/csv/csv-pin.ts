import { z } from 'zod';
import { DriftlineError, type PinnedFile, type TablePin } from '#model';
import { exists, resolveLocation } from '#storage';
import { pinFiles } from '../../folder/pin-files.js';
import { hasNoVersions } from '../../missing-table.js';
import type { PinOptions } from '../../source.js';

/** What a reference such as `orders.csv#dates=dmy` settles about a CSV table. */
export const CsvOptions = z
  .strictObject({
    dates: z.enum(['dmy', 'mdy']),
    decimal: z.enum(['point', 'comma']),
    delimiter: z.string().regex(/^[^"\r\n]$/),
    /** The header's line, from 1. */
    header: z.union([z.int().positive(), z.literal('none')]),
    /** What stands for NULL in any column. */
    null: z.array(z.string().min(1)),
    quote: z.literal('none'),
    encoding: z.string().min(1),
  })
  .partial();
export type CsvOptions = z.infer<typeof CsvOptions> & {
  /** The columns of the files, where a catalog declares them. */
  names?: string[];
};

export type CsvPin = TablePin & { files: PinnedFile[]; options?: CsvOptions };

const DELIMITER_NAMES = new Map(Object.entries({ comma: ',', semicolon: ';', tab: '\t', '\\t': '\t', pipe: '|' }));
const USAGE =
  'dates=dmy|mdy, decimal=point|comma, delimiter=CHARACTER|tab, header=LINE|none, null=TEXT, quote=none and encoding=NAME';

/** Pins `orders.csv#dates=dmy,header=3`. Undefined when the reference has no options, or is itself a path. */
export async function pinCsvWithOptions(
  reference: string,
  { baseFolder = '.', version }: PinOptions,
): Promise<CsvPin | undefined> {
  const [, path, settings] =
    /^(.+)#([a-z]+=(?:[^/]|(?<=null=[^,]*)\/)*)$/s.exec(reference) ??
    /^(.+\.[ct]sv(?:\.gz)?)#([^#/]*)$/is.exec(reference) ??
    [];
  if (path === undefined || settings === undefined || (await exists(resolveLocation(baseFolder, reference))))
    return undefined;
  const uri = resolveLocation(baseFolder, path);
  const pin = await pinFiles(uri, { isText: true });
  if (pin.format !== 'csv') {
    throw new DriftlineError('invalid_reference', `${uri} is not a CSV table. Name it without "#${settings}".`);
  }
  const options = parseOptions(settings, uri);
  if (version !== undefined) throw hasNoVersions(uri);
  return { ...pin, options };
}

function parseOptions(settings: string, uri: string): CsvOptions {
  const options = settings.split(/,(?=[a-z]+=)/).map((setting) => {
    const [key = '', text = ''] = setting.split(/=(.*)/s);
    const { data } = CsvOptions.safeParse({ [key]: valueOf(key, text) });
    if (data) return data;
    throw new DriftlineError('invalid_reference', `"${setting}" is not an option of ${uri}. The options are ${USAGE}.`);
  });
  const markers = options.flatMap((option) => option.null ?? []);
  return Object.assign({}, ...options, markers.length > 0 && { null: markers }) as CsvOptions;
}

function valueOf(key: string, text: string): unknown {
  if (key === 'header') return text === 'none' ? text : Number(text);
  if (key === 'null') return [text];
  return key === 'delimiter' ? (DELIMITER_NAMES.get(text) ?? text) : text;
}
