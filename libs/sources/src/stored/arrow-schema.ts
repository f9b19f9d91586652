import type { ArrowField } from '#model';

/** A table's files mostly share one schema. */
let last: { encoded: string; fields: ArrowField[] } | undefined;

/** The fields of a footer's `ARROW:schema`. None where it cannot be read: Parquet's own schema is then all there is. */
export async function arrowFields(encoded: string | undefined): Promise<ArrowField[]> {
  if (encoded === undefined) return [];
  const { tableFromIPC } = await import('@uwdata/flechette');
  if (last?.encoded === encoded) return last.fields;
  try {
    const { fields } = tableFromIPC(new Uint8Array(Buffer.from(encoded, 'base64'))).schema;
    last = { encoded, fields: fields as ArrowField[] };
    return last.fields;
  } catch {
    return [];
  }
}
