import type { Engine } from '#engine';
import type { TablePin } from '#model';
import { sourceOf } from './sources.js';
import type { VersionedReference } from './table-versions.js';
import type { PageRequest } from './versions.js';

export { namesServer as isPostgresUrl } from './sources.js';
export { versionedReference as deltaReference } from './table-versions.js';
export type { LogSummary as DeltaSummary } from './versions.js';
export const isDatabasePin = (pin: TablePin) => sourceOf(pin).rowsIn === 'database';
export const deltaStates = (engine: Engine, pin: TablePin) => sourceOf(pin).versions!.states(engine, pin);
export const deltaVersions = (engine: Engine, { versions, uri, choice }: VersionedReference, page: PageRequest) =>
  versions.list(engine, uri, choice, page);
