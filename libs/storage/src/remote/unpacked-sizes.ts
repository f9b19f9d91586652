import pLimit from 'p-limit';
import type { ObjectInfo } from '../store.js';
import type { StoredInfo } from './bucket.js';
import { download } from './download.js';

const measuring = pLimit(8);
const sizes = new Map<string, number>();
const MOST_SIZES = 10_000;

/** With the size of what a reader gets. A store knows only the packed size, so such an object is read to its end once. */
export async function asRead(location: string, { isPacked, ...info }: StoredInfo): Promise<ObjectInfo> {
  if (!isPacked) return info;
  const version = `${info.stamp} ${location}`;
  const bytes = sizes.get(version) ?? (await measuring(measure, location, info.stamp));
  if (sizes.size >= MOST_SIZES) sizes.clear();
  sizes.set(version, bytes);
  return { ...info, bytes };
}

async function measure(location: string, stamp: string): Promise<number> {
  let bytes = 0;
  for await (const chunk of download(location, { offset: 0, stamp })) bytes += chunk.length;
  return bytes;
}
