import type { Readable } from 'node:stream';
import pTimeout from 'p-timeout';
import type { Bucket, Download, Range } from './bucket.js';
import { storeError, superseded } from './failures.js';
import { locate, request, type Target } from './requests.js';
import { timeoutMs, TRIES } from './settings.js';

/** Bytes of one version of an object. A body that breaks off or stalls is asked for again from where it stopped. */
export async function* download(location: string, range: Range, signal?: AbortSignal): AsyncGenerator<Buffer> {
  const target = await locate(location);
  const end = range.offset + (range.length ?? Infinity);
  let { offset, stamp } = range;
  let fruitlessTries = 0;
  while (offset < end) {
    const answer = await get(target, { offset, length: end === Infinity ? undefined : end - offset, stamp }, signal);
    if (!answer) return;
    const body = answer.body as Readable;
    const start = offset;
    const first = answer.isWhole ? 0 : offset;
    let position = first;
    try {
      // Not every compatible store heeds If-Match.
      if (answer.stamp !== (stamp ??= answer.stamp)) throw superseded(location);
      const chunks: AsyncIterator<Buffer> = body[Symbol.asyncIterator]();
      for (;;) {
        const next = await pTimeout(chunks.next(), { milliseconds: timeoutMs(), signal }).catch((error: unknown) => {
          signal?.throwIfAborted();
          if (offset > start) fruitlessTries = 0;
          else if (++fruitlessTries >= TRIES)
            throw storeError('read', location, answer.bucket.failureOf(error), answer.bucket);
        });
        if (!next) break;
        if (next.done) return;
        const wanted = next.value.subarray(offset - position, end - position);
        position += next.value.length;
        offset += wanted.length;
        if (wanted.length > 0) yield wanted;
        if (position > end) return;
      }
      if (position - first === answer.bytes) return;
    } finally {
      body.destroy();
    }
  }
}

type Answer = Download & { bucket: Bucket };

/** Undefined if the range starts past the object's end. */
function get(target: Target, range: Range, signal?: AbortSignal): Promise<Answer | undefined> {
  async function send(bucket: Bucket, stop: AbortSignal): Promise<Answer | undefined> {
    try {
      return { ...(await bucket.get(target.key, range, stop)), bucket };
    } catch (error) {
      if (bucket.failureOf(error).status === 416) return undefined;
      throw error;
    }
  }
  return request('read', target, send, signal);
}
