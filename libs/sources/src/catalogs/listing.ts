import pLimit from 'p-limit';
import { DriftlineError } from '#model';
import { catalogOf, requireNameWithinRoots, type CatalogContext } from './named-tables.js';
import { fitsPattern, fullName } from './names.js';

export interface CatalogListing {
  /** Each with its catalog and schema, in the order of their names. */
  tables: string[][];
  /** Of the schemas that could not be listed. */
  errors: DriftlineError[];
}

const OPEN_REQUESTS = 8;
const MAX_DEPTH = 8;

/** The tables that fit a pattern whose first part is a catalog. Only the schemas that can hold one are listed. */
export async function listTables(context: CatalogContext, pattern: string[]): Promise<CatalogListing> {
  requireNameWithinRoots(pattern);
  const listing: CatalogListing = { tables: [], errors: [] };
  const inTurn = pLimit(OPEN_REQUESTS);
  const anyDepth = pattern.indexOf('**');
  const schemaParts = pattern.slice(0, anyDepth < 0 ? -1 : anyDepth);
  const wild = schemaParts.findIndex((part) => part.includes('*'));

  async function visit(place: string[]): Promise<void> {
    try {
      const { catalog } = await catalogOf(context, place);
      const [schema, next] = [place.slice(1), schemaParts[place.length]];
      if (schema.length > MAX_DEPTH)
        throw new DriftlineError('limit_exceeded', `${fullName(place)} is over ${MAX_DEPTH} schemas deep.`);
      if (next === undefined && schema.length > 0) {
        const names = await inTurn(() => catalog.tables(schema, context.signal));
        for (const name of new Set(names))
          if (fitsPattern(pattern, [...place, name])) listing.tables.push([...place, name]);
      }
      if (next === undefined && anyDepth < 0) return;
      const inner = new Set(await inTurn(() => catalog.schemas(schema, context.signal)));
      const fitting = [...inner].filter((name) => fitsPattern([next ?? '*'], [name]));
      await Promise.all(fitting.map((name) => visit([...place, name])));
    } catch (error) {
      if (!(error instanceof DriftlineError)) throw error;
      listing.errors.push(error);
    }
  }

  await visit(wild < 0 ? schemaParts : schemaParts.slice(0, wild));
  listing.tables.sort((one, other) => (fullName(one) < fullName(other) ? -1 : 1));
  return listing;
}
