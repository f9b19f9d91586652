import { posix } from 'node:path';
import { codeOf, type PinnedFile } from '#model';
import { exists, isRemote, joinLocation, parentOf, readObject, resolveLocation } from '#storage';
import { corruptObject, missingObject, unsupportedFeature } from './errors.js';
import { parseMetadata, type TableMetadata } from './table-metadata.js';

/** A table as one metadata file describes it, and where its files are today. */
export interface IcebergTable {
  /** The table's folder. */
  uri: string;
  metadata: TableMetadata;
  metadataLocation: string;
  /** Set where the user named the metadata file, which need not be the folder's newest. */
  isNamed?: boolean;
  /** Whether the table lies elsewhere than its metadata says. */
  isMoved: boolean;
  /** A recorded path as pins and reports give it: from the table's folder, or absolute. */
  pathOf(recorded: string): string;
  /** Where the bytes of such a path are. */
  locate(path: string): Promise<string>;
}

export async function tableAt(metadataLocation: string, uri?: string): Promise<IcebergTable> {
  const metadata = await parseMetadata(await bytesAt(metadataLocation, metadataLocation), metadataLocation);
  return placeTable(metadata, metadataLocation, uri);
}

/** Reads only `files`, of which `metadataFile` is one, and never the table's folder. */
export async function copiedTable(uri: string, files: PinnedFile[], metadataFile: PinnedFile): Promise<IcebergTable> {
  const label = resolveLocation(uri, metadataFile.path);
  const locations = new Map(files.map(({ path, location }) => [path, location]));
  return {
    ...placeTable(await parseMetadata(await bytesAt(metadataFile.location, label), label), label, uri),
    async locate(path) {
      const location = locations.get(path);
      if (location === undefined) throw missingObject(resolveLocation(uri, path));
      return location;
    },
  };
}

/** Iceberg records whole paths. In a table that was copied or moved, those within its old folder mean the new one. */
export function placeTable(metadata: TableMetadata, metadataLocation: string, folder?: string): IcebergTable {
  const [location, here] = [plain(metadata.location), parentOf(metadataLocation)];
  const there = plain(metadata.properties['write.metadata.path'] ?? `${location}/metadata`);
  const depth = within(location, there)?.split('/').length;
  const above = joinLocation(here, '../'.repeat(depth ?? 1), '.');
  const isMoved = there !== plain(here) && location !== plain(folder ?? above);
  const uri = folder ?? (isMoved || depth ? above : resolveLocation(here, location));

  // Some writers record another location than the one under which they write.
  const lists = [...metadata.snapshots.values()].flatMap(({ manifests }) => manifests);
  const written = lists.flatMap((path) => /^(.+)\/metadata\/[^/]+$/s.exec(path)?.[1] ?? []);
  const home = depth ? location : posix.dirname(there);
  const homes = isMoved ? [...new Set([home, ...[...new Set(written)].map(plain)])] : [plain(uri)];
  /** Where a file outside the old folder is, if it was moved along with the table. */
  const beside = (path: string): string => posix.relative(`/${home}`, `/${path}`);

  return {
    uri,
    metadata,
    metadataLocation,
    isMoved,
    pathOf(recorded) {
      if (recorded.includes('\0')) throw corruptObject(metadataLocation, 'a path under it holds a NUL');
      const path = plain(recorded);
      for (const one of homes) {
        const inner = within(one, path);
        if (inner !== undefined) return inner;
      }
      if (!isAbsolute(path)) return isAbsolute(home) ? path : beside(path);
      const scheme = /^([a-z][a-z\d+.-]+):\/(?!\/)/i.exec(path)?.[1];
      if (scheme) throw unsupportedFeature(uri, `files in another store (${scheme}:)`);
      if (isRemote(uri) && !isRemote(path)) throw unsupportedFeature(uri, 'files on the local disk of its writer');
      return path;
    },
    async locate(path) {
      if (isMoved && isAbsolute(path) && isRemote(path) === isRemote(home)) {
        const moved = joinLocation(uri, beside(path));
        if (await exists(moved).catch(() => false)) return moved;
      }
      return resolveLocation(uri, path);
    },
  };
}

/** A manifest or a manifest list, with what to call it in a message. */
export async function readRecorded(table: IcebergTable, recorded: string): Promise<{ bytes: Buffer; label: string }> {
  const path = table.pathOf(recorded);
  const label = resolveLocation(table.uri, path);
  return { bytes: await bytesAt(await table.locate(path), label), label };
}

export const isAbsolute = (path: string): boolean => /^([a-z][a-z\d+.-]*:)?\//i.test(path);

function bytesAt(location: string, label: string): Promise<Buffer> {
  return readObject(location).catch((error: unknown) => {
    throw codeOf(error) === 'data_file_missing' ? missingObject(label, error) : error;
  });
}

/** One spelling for a place. A recorded path is raw text, in which `%` is ordinary. */
function plain(path: string): string {
  const bare = path
    .replace(/^file:(\/\/(localhost)?)?(?=\/)|^file:(\/\/)?/i, '')
    .replace(/^\/?([a-z]:)[\\/](.*)/is, (_, drive: string, rest: string) => `${drive}/${rest.replaceAll('\\', '/')}`)
    .replace(/^s3[an]:/i, 's3:');
  const [, origin = '', rest = ''] = /^([a-z][a-z\d+.-]+:\/\/[^/]*)?(.*)$/is.exec(bare) ?? [];
  return (origin + (rest && posix.normalize(rest))).replace(/(?<=.)\/$/, '');
}

function within(folder: string, path: string): string | undefined {
  return path.startsWith(`${folder}/`) ? path.slice(folder.length + 1) : undefined;
}
