import { storageOf, type FieldStorage } from '#model';
import { arrowFields } from './arrow-schema.js';
import type { StoredFile } from './table-plan.js';

/** In the footer of a file that the history has rebuilt: how the original stored its columns, which reports tell. */
export const STORAGE_NOTE = 'driftline.storage';

export async function storageOfFile({ layout, arrowSchema, storageNote }: StoredFile): Promise<FieldStorage[]> {
  if (storageNote !== undefined) return JSON.parse(storageNote) as FieldStorage[];
  return storageOf(layout.fields, await arrowFields(arrowSchema), []);
}
