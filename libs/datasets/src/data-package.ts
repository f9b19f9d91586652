import { posix } from 'node:path';
import { z } from 'zod';
import { DriftlineError, listOf, messageOf, parseInput, type Row } from '#model';
import { joinLocation, readObject, statObject } from '#storage';

export const DATA_PACKAGE = 'datapackage.json';

/** The parts of a Frictionless data package that a diff uses. A schema given as a URL is not fetched. */
const Descriptor = z.looseObject({
  resources: z
    .array(
      z.object({
        name: z.string().optional(),
        path: listOf(z.string()).nullish(),
        schema: z
          .union([z.object({ primaryKey: listOf(z.string()).nullish() }), z.string().transform(() => undefined)])
          .nullish(),
      }),
    )
    .default([]),
});

export interface DataPackage {
  provenance: Row;
  resources: Resource[];
}

export interface Resource {
  name: string | undefined;
  /** From the package's folder: its file, or the folder of its files. Undefined where they lie elsewhere. */
  path: string | undefined;
  key: string[] | undefined;
}

export async function readDataPackage(folder: string): Promise<DataPackage | null> {
  const file = joinLocation(folder, DATA_PACKAGE);
  if (!(await statObject(file))) return null;
  const invalid = (reason: string, cause?: unknown): DriftlineError =>
    new DriftlineError('invalid_datapackage', `${file}: ${reason}`, { cause });
  const text = new TextDecoder().decode(await readObject(file));
  let document: unknown;
  try {
    document = JSON.parse(text);
  } catch (cause) {
    throw invalid(`it is not JSON (${messageOf(cause)}). Correct or remove it.`, cause);
  }
  const { resources, ...rest } = parseInput(Descriptor, document, ({ message }) => invalid(message));
  return {
    provenance: Object.fromEntries(Object.entries(rest).filter(([, fact]) => typeof fact !== 'object')) as Row,
    resources: resources.map(({ name, path, schema }) => ({
      name,
      path: localPath(path ?? []),
      key: schema?.primaryKey?.length ? schema.primaryKey : undefined,
    })),
  };
}

function localPath(parts: string[]): string | undefined {
  const paths = parts.map((part) => posix.normalize(part).replace(/\/$/, ''));
  let [shared] = paths;
  if (shared === undefined || parts.some((part) => /^(\/|[a-z]+:)|(^|[/\\])\.\.([/\\]|$)/i.test(part)))
    return undefined;
  for (const path of paths)
    while (shared !== '.' && !`${path}/`.startsWith(`${shared}/`)) shared = posix.dirname(shared);
  return shared === '.' ? undefined : shared;
}
