import type { IncomingMessage } from 'node:http';
import { pipeline } from 'node:stream';
import { pipeline as pipeAll } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import type { Bucket as GoogleBucket } from '@google-cloud/storage';
import { z } from 'zod';
import type { Content } from '../../store.js';
import type { Bucket, Download, Opening, StoredInfo } from '../bucket.js';
import { PART_BYTES } from '../settings.js';
import { findLogin } from './gcs-login.js';
import { clientOver, failureOf, GcsError, senderOf, upload } from './gcs-transport.js';

export async function open(opening: Opening): Promise<Bucket> {
  const name = opening.authority;
  const login = await findLogin(opening);
  const send = senderOf(login, opening.agents);
  const storage = clientOver(send);
  const userProject = process.env.GOOGLE_BILLING_PROJECT || undefined;
  let isKnownToExist = false;

  function handle(signal?: AbortSignal): GoogleBucket {
    const bucket = storage.bucket(name, { userProject });
    bucket.interceptors.push({ request: (options) => Object.assign(options as { uri: string }, { signal }) });
    return bucket;
  }

  /** A missing object and a missing bucket get the same status and reason. Only a listing tells them apart. */
  async function requireAbsence(error: unknown, key: string, signal: AbortSignal): Promise<undefined> {
    if (failureOf(error).status !== 404) throw error;
    if (!isKnownToExist) {
      await bucket.list({ prefix: `${key}/`, pageSize: 1 }, signal).catch((refusal: unknown) => {
        if (![401, 403].includes(failureOf(refusal).status ?? 0)) throw refusal;
      });
    }
    isKnownToExist = true;
  }

  const bucket: Bucket = {
    credentialAdvice: 'GOOGLE_APPLICATION_CREDENTIALS or `gcloud auth application-default login`',
    anonymous: !login.headers,
    failureOf,

    head: (key, signal) =>
      handle(signal)
        .file(key)
        .getMetadata()
        .then(
          ([object]) => infoOf(parsed(StoredObject, object)),
          (error: unknown) => requireAbsence(error, key, signal),
        ),

    async list({ prefix, shallow, pageSize, token }, signal) {
      const query = { prefix, delimiter: shallow ? '/' : undefined, maxResults: pageSize ?? 1000, pageToken: token };
      const [, , page] = await handle(signal)
        .getFiles({ ...query, autoPaginate: false })
        .catch(missingBucket);
      const { items, prefixes, nextPageToken } = parsed(Listing, page);
      if (![...prefixes, ...items.map((one) => one.name)].every((key) => key.startsWith(prefix))) throw malformed();
      const objects = items.map((object) => {
        const key = object.name.replace(/_\$folder\$$/, '/');
        return key.endsWith('/') ? { key } : { key, info: infoOf(object) };
      });
      return { items: [...prefixes.map((key) => ({ key })), ...objects], isLast: !nextPageToken, next: nextPageToken };
    },

    async get(key, { offset, length, stamp }, signal) {
      const ask = (range?: string): Promise<IncomingMessage> =>
        send({
          url: `${login.endpoint}/storage/v1/b/${name}/o/${encodeURIComponent(key)}`,
          params: { alt: 'media', ifGenerationMatch: stamp, userProject },
          headers: { 'accept-encoding': 'gzip', ...(range && { range }) },
          signal,
        });
      try {
        if (offset === 0 && length === undefined) return downloadOf(key, await ask());
        // A range counts the stored bytes, so it is of no use for an object that is to be unpacked.
        const answer = await ask(`bytes=${offset}-${length === undefined ? '' : offset + length - 1}`);
        if (answer.statusCode !== 206 || !isPacked(key, answer.headers['content-encoding']))
          return downloadOf(key, answer);
        answer.destroy();
        return downloadOf(key, await ask());
      } catch (error) {
        if (failureOf(error).status === 416 && ((await bucket.head(key, signal)) as StoredInfo | undefined)?.isPacked)
          return downloadOf(key, await ask());
        await requireAbsence(error, key, signal);
        throw new GcsError({ status: 404, code: 'NoSuchKey' });
      }
    },

    async put(key, content) {
      const { start, rest } = await firstPart(content);
      const url = `${login.endpoint}/upload/storage/v1/b/${name}/o`;
      const sending = rest
        ? pipeAll(rest, handle().file(key).createWriteStream({ chunkSize: PART_BYTES, validation: 'md5' }))
        : upload(send, { url, method: 'POST', params: { uploadType: 'media', name: key, userProject }, body: start });
      await sending.catch(missingBucket);
    },

    async remove(key, signal) {
      await handle(signal)
        .file(key)
        .delete()
        .catch((error: unknown) => requireAbsence(error, key, signal));
    },
  };
  return bucket;
}

/** The JSON API writes 64-bit numbers as text. */
const Digits = z.union([z.string(), z.int().transform(String)]).pipe(z.string().regex(/^\d+$/));
const StoredObject = z.object({
  name: z.string(),
  size: Digits,
  generation: Digits,
  updated: z.string().default(''),
  contentEncoding: z.string().optional(),
});
const Listing = z.object({
  items: z.array(StoredObject).default([]),
  prefixes: z.array(z.string()).default([]),
  nextPageToken: z.string().optional(),
});

function parsed<T>(schema: z.ZodType<T>, answer: unknown): T {
  const { data, error } = schema.safeParse(answer);
  if (error) throw malformed();
  return data;
}

const malformed = (): GcsError => new GcsError({ status: 200, code: 'MalformedAnswer' });

function missingBucket(error: unknown): never {
  throw failureOf(error).status === 404 ? new GcsError({ status: 404, code: 'NoSuchBucket' }) : error;
}

/** What `gcloud storage cp -Z` wrote is read as it was before. A name that ends in .gz promises the gzip itself. */
function isPacked(key: string, contentEncoding: string | undefined): boolean {
  return contentEncoding === 'gzip' && !/\.gz$/i.test(key);
}

function infoOf({ name, size, generation, updated, contentEncoding }: z.infer<typeof StoredObject>): StoredInfo {
  const info = { bytes: Number(size), stamp: generation, modifiedMs: Date.parse(updated) || 0 };
  return isPacked(name, contentEncoding) ? { ...info, isPacked: true } : info;
}

function downloadOf(key: string, answer: IncomingMessage): Download {
  const { headers, statusCode } = answer;
  const version = { stamp: String(headers['x-goog-generation']), isWhole: statusCode !== 206 };
  return isPacked(key, headers['content-encoding'])
    ? { ...version, body: pipeline(answer, createGunzip(), () => {}) }
    : { ...version, bytes: Number(headers['content-length']), body: answer };
}

/** Content that fits into one part is `start`, and takes one request. Any other is `rest`, from its first byte. */
async function firstPart(content: Content): Promise<{ start?: Buffer; rest?: AsyncIterable<Uint8Array> }> {
  const chunks = ArrayBuffer.isView(content) ? [content].values() : content[Symbol.asyncIterator]();
  const seen: Uint8Array[] = [];
  for (let bytes = 0; bytes <= PART_BYTES;) {
    const next = await chunks.next();
    if (next.done) return { start: Buffer.concat(seen) };
    seen.push(next.value);
    bytes += next.value.length;
  }
  async function* rest(): AsyncIterable<Uint8Array> {
    yield* seen.splice(0);
    for (let next = await chunks.next(); !next.done; next = await chunks.next()) yield next.value;
  }
  return { rest: rest() };
}
