import type { Metadata, Protocol } from './actions.js';
import { unsupportedFeature } from './errors.js';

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

/** Refuses, by name, whatever this reader would misread. */
export function requireReadable(uri: string, protocol: Protocol): void {
  const features = protocol.readerFeatures ?? [];
  const unknown = features.filter((feature) => !READER_FEATURES.has(feature.replace(/-preview$/, '')));
  const needs = unknown.map((feature) => `the reader feature "${feature}"`);
  if (protocol.minReaderVersion > NEWEST_READER_VERSION) needs.unshift(`reader version ${protocol.minReaderVersion}`);
  if (needs.length > 0) throw unsupportedFeature(uri, needs.join(' and '));
}

/** The table property counts only under a protocol that supports column mapping. */
export function columnMapping(uri: string, protocol: Protocol, metadata: Metadata): ColumnMapping {
  if (protocol.minReaderVersion !== 2 && !protocol.readerFeatures?.includes('columnMapping')) return 'none';
  const mode = metadata.configuration?.['delta.columnMapping.mode']?.toLowerCase() ?? 'none';
  if (mode === 'none' || mode === 'name' || mode === 'id') return mode;
  throw unsupportedFeature(uri, `the columnMapping mode "${mode}"`);
}
