import type { Exportable } from '#query';

/**
 * Writes every removed row and the before of every changed row to one Parquet file, and every added row and the after
 * of every changed row to the other.
 */
export async function writeDifferences(
  differences: Exportable,
  paths: { leftOnly: string; rightOnly: string },
): Promise<void> {
  await differences.exporter.writeSide(differences, 'left', paths.leftOnly);
  await differences.exporter.writeSide(differences, 'right', paths.rightOnly);
}
