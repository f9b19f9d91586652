import { storageOf, type FieldStorage } from '#model';
import { arrowFields } from './arrow-schema.js';
import { byLayout } from './stored-file.js';
import type { StoredFile } from './table-plan.js';

/** How the files store each column and nested field: one entry for each way in which any file does. */
export async function fieldStorage(files: StoredFile[]): Promise<FieldStorage[]> {
  const found: FieldStorage[][] = [];
  for (const [{ fields }, group] of byLayout(files)) {
    for (const encoded of new Set(group.map((file) => file.arrowSchema))) {
      found.push(storageOf(fields, await arrowFields(encoded), []));
    }
  }
  return found.flat();
}
