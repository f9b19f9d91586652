import { isDeepStrictEqual } from 'node:util';
import { join, literal, only, sql, type Engine } from '#engine';
import type { LoneFile } from '#sources';
import type { Recipe } from './recipe.js';
import { exactHash } from './row-hashes.js';

const SAMPLE_ROWS = 1024;

/**
 * The columns by which a file's rows are sought in its base: those of the same name and type, unless most of their values
 * are gone, as the time of a load is. Samples suggest that. A wrong guess costs room, and nothing else.
 */
export async function sharedColumns(engine: Engine, file: LoneFile, base: LoneFile): Promise<Recipe['shared']> {
  const places = new Map(base.fields.map(({ name }, place) => [name, place]));
  const shared = file.fields.map(({ name, type }) => {
    const place = places.get(name);
    return place !== undefined && isDeepStrictEqual(type, base.fields[place]!.type) ? place : null;
  });
  const pairs = shared.flatMap((place, index) => (place === null ? [] : { index, place }));
  if (pairs.length === 0) return shared;
  const [ours, theirs] = [pairs.map(({ index }) => index), pairs.map(({ place }) => place)];
  const [wanted, near] = [await firstValues(engine, file, ours), await firstValues(engine, base, theirs)];
  for (const [at, { index, place }] of pairs.entries()) {
    const known = new Set(near[at]);
    if (isMost(wanted[at]!.filter((value) => known.has(value)).length, file)) continue;
    const { found } = only(
      await engine.rows<{ found: number }>(sql`
        select count(*)::integer as found from ${file.relation()}
        where address % ${literal(Math.max(1, Math.floor(file.rows / SAMPLE_ROWS)))} = 0
          and ${exactHash(file, [index])} in (select ${exactHash(base, [place])} from ${base.relation()})`),
    );
    if (!isMost(found, file)) shared[index] = null;
  }
  return shared;
}

/** Of a sample. */
const isMost = (count: number, { rows }: LoneFile): boolean => 2 * count >= Math.min(rows, SAMPLE_ROWS);

/** For each column, 32 bits of each of its first values. */
async function firstValues(engine: Engine, file: LoneFile, columns: number[]): Promise<number[][]> {
  const values = columns.map((): number[] => []);
  const hashes = columns.map((index) => exactHash(file, [index]));
  for await (const batch of engine.words(sql`select ${join(hashes)} from ${file.relation(SAMPLE_ROWS)}`))
    for (const [at, words] of batch.entries()) values[at]!.push(...words.filter((_, half) => half % 2 === 0));
  return values;
}
