import { promisify } from 'node:util';
import { deflate, inflate } from 'node:zlib';
import { packOrder, unpackOrder, type RowOrder } from './row-order.js';

/**
 * How a file's rows come from three others: its base, its own `rows`, which are those that the base lacks, and its own
 * `columns`, which are those that it does not share with the base. Histories keep recipes, so this may only grow.
 */
export interface Recipe {
  order: RowOrder;
  /** For each column, its place in the base, or null if it is one of the file's own. */
  shared: (number | null)[];
  /** The columns that the file's footer showed to hold only NULL. */
  blank: string[];
}

/** A line of JSON and then the order, deflated. */
export function encodeRecipe({ order, ...rest }: Recipe): Promise<Buffer> {
  const head = JSON.stringify({ ...rest, rows: order.length });
  return promisify(deflate)(Buffer.concat([Buffer.from(`${head}\n`), packOrder(order)]), { level: 4 });
}

export async function decodeRecipe(stored: Buffer): Promise<Recipe> {
  const bytes = await promisify(inflate)(stored);
  const end = bytes.indexOf('\n');
  const { rows, ...rest } = JSON.parse(bytes.toString('utf8', 0, end)) as Omit<Recipe, 'order'> & { rows: number };
  return { ...rest, order: unpackOrder(bytes.subarray(end + 1), rows) };
}

/** The places of the columns that a recipe does not share. */
export const ownColumns = ({ shared }: Pick<Recipe, 'shared'>): number[] =>
  shared.flatMap((place, index) => (place === null ? index : []));
