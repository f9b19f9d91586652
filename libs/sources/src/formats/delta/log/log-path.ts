import { isRemote, isStoreUrl } from '#storage';
import { corruptObject, unsupportedFeature } from './errors.js';

/** A URI of the log as a path: from the table's folder, or absolute. It is decoded once, and `+` stays. */
export function decodePath(uri: string, label: string): string {
  const path = uri.replace(/^file:(\/\/(localhost)?)?(?=\/)/, '');
  try {
    return decodeURIComponent(path);
  } catch (cause) {
    throw corruptObject(label, `the path "${uri}" is not a valid URI`, cause);
  }
}

/** A table in an object store may not name files on this machine, nor any table files in a store that is not read. */
export function requireLocal(tableUri: string, path: string): void {
  const [, scheme] = /^([a-z][a-z\d+.-]*):\//i.exec(path) ?? [];
  if (scheme && !isStoreUrl(`${scheme}://`)) throw unsupportedFeature(tableUri, `files in another store (${scheme}:)`);
  if (isRemote(tableUri) && path.startsWith('/'))
    throw unsupportedFeature(tableUri, 'files on the local disk of its writer');
}
