import { DriftlineError } from '#model';

export function corruptObject(label: string, reason: string, cause?: unknown): DriftlineError {
  const message = `The Iceberg table's file ${label} is damaged: ${reason}. Restore it from a copy.`;
  return new DriftlineError('corrupt_file', message, { cause });
}

export function missingObject(label: string, cause?: unknown): DriftlineError {
  const message = `The Iceberg table's file ${label} is missing. It was deleted, or its snapshot has expired: restore it, or use a later snapshot.`;
  return new DriftlineError('data_file_missing', message, { cause });
}

export function unsupportedFeature(uri: string, feature: string): DriftlineError {
  const message = `The Iceberg table ${uri} uses ${feature}, which Driftline cannot read. Check a Parquet export of it instead.`;
  return new DriftlineError('unsupported_iceberg_feature', message);
}
