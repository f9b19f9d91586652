import { DriftlineError } from '#model';
import type { Metadata, Protocol } from './actions.js';
import { unsupportedFeature } from './errors.js';
import type { DeltaSource } from './source.js';

export type ColumnMapping = 'none' | 'name' | 'id';

const NEWEST_READER_VERSION = 3;
const READER_FEATURES = new Set([
  'columnMapping',
  'deletionVectors',
  'timestampNtz',
  'typeWidening',
  'v2Checkpoint',
  'vacuumProtocolCheck',
  'variantType',
  // A file that is in fact shredded is refused when its footer is read.
  'variantShredding',
]);
const CATALOG_FEATURES = ['catalogManaged', 'catalogOwned-preview'];

/** Refuses, by name, whatever this reader would misread. */
export function requireReadable({ uri, isRatified }: DeltaSource, protocol: Protocol): void {
  const features = (protocol.readerFeatures ?? []).filter((feature) => !CATALOG_FEATURES.includes(feature));
  const unknown = features.filter((feature) => !READER_FEATURES.has(feature.replace(/-preview$/, '')));
  const needs = unknown.map((feature) => `the reader feature "${feature}"`);
  if (protocol.minReaderVersion > NEWEST_READER_VERSION) needs.unshift(`reader version ${protocol.minReaderVersion}`);
  if (needs.length > 0) throw unsupportedFeature(uri, needs.join(' and '));
  const managed = catalogFeature(protocol);
  if (managed === undefined || isRatified) return;
  throw new DriftlineError(
    'unsupported_delta_feature',
    `The Delta table ${uri} uses the reader feature "${managed}", so only its catalog knows its commits. ` +
      'Add that catalog to "catalogs" in the config, and name the table as catalog.schema.table.',
  );
}

/** The feature by which a catalog decides the commits that follow, if the table has one. */
export function catalogFeature({ readerFeatures }: Protocol): string | undefined {
  return readerFeatures?.find((feature) => CATALOG_FEATURES.includes(feature));
}

/** The table property counts only under a protocol that supports column mapping. */
export function columnMapping(uri: string, protocol: Protocol, metadata: Metadata): ColumnMapping {
  if (protocol.minReaderVersion !== 2 && !protocol.readerFeatures?.includes('columnMapping')) return 'none';
  const mode = metadata.configuration?.['delta.columnMapping.mode']?.toLowerCase() ?? 'none';
  if (mode === 'none' || mode === 'name' || mode === 'id') return mode;
  throw unsupportedFeature(uri, `the columnMapping mode "${mode}"`);
}
