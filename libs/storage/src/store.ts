export interface ObjectInfo {
  bytes: number;
  /** Changes whenever the object is written again with other content. In an object store, its ETag or generation. */
  stamp: string;
  modifiedMs: number;
}

export interface ListedObject extends ObjectInfo {
  /** From the listed folder, with `/`. */
  path: string;
  location: string;
}

export interface Entry {
  /** Its own name. */
  path: string;
  isFolder: boolean;
}

/** Whether to list an object, or to enter a folder, given its own name. */
export type ListFilter = (name: string, kind: 'object' | 'folder') => boolean;

export type Content = Uint8Array | AsyncIterable<Uint8Array>;

/** Sorted by the UTF-8 bytes of their paths, as object stores list them. */
export function inPathOrder<T extends { path: string }>(objects: readonly T[]): T[] {
  return objects
    .map((object) => ({ object, key: Buffer.from(object.path).toString('latin1') }))
    .sort((a, b) => (a.key < b.key ? -1 : a.key > b.key ? 1 : 0))
    .map(({ object }) => object);
}
