import { Readable } from 'node:stream';
import {
  type BlobHierarchyListSegment,
  type BlobItem,
  BlobServiceClient,
  type ContainerClient,
  newPipeline,
  type RequestPolicyFactory,
  type RestError,
} from '@azure/storage-blob';
import type { ObjectInfo } from '../../store.js';
import { findAccount } from './azure-account.js';
import { type Bucket, type Failure, type Opening, type Page, stampOf } from '../bucket.js';
import { withRetries } from '../retries.js';
import { PART_BYTES, timeoutMs } from '../settings.js';

export async function open(opening: Opening): Promise<Bucket> {
  const [name = '', host] = opening.authority.split('@');
  const { url, credential, anonymous } = await findAccount(opening, host);
  const agent = url.startsWith('http:') ? opening.agents.httpAgent : opening.agents.httpsAgent;
  const routed: RequestPolicyFactory = {
    create: (next) => ({ sendRequest: (request) => next.sendRequest(Object.assign(request, { agent })) }),
  };
  function clientWith(...factories: RequestPolicyFactory[]): ContainerClient {
    const pipeline = newPipeline(credential, { retryOptions: { maxTries: 1 } });
    pipeline.factories.push(...factories);
    return new BlobServiceClient(url, pipeline).getContainerClient(name);
  }
  const [container, uploader] = [clientWith(routed), clientWith(routed, retriedUploads)];

  return {
    credentialAdvice:
      'AZURE_STORAGE_CONNECTION_STRING, AZURE_STORAGE_ACCOUNT_KEY, AZURE_STORAGE_SAS_TOKEN or `az login`',
    anonymous,
    failureOf,

    async head(key, abortSignal) {
      try {
        const blob = await container.getBlobClient(key).getProperties({ abortSignal });
        return marksFolder(blob) ? 'folder' : infoOf(blob);
      } catch (error) {
        if (failureOf(error).code === 'BlobNotFound') return undefined;
        throw error;
      }
    },

    async list({ prefix, shallow, pageSize, token }, abortSignal) {
      const options = { prefix, includeMetadata: true, abortSignal };
      const listing = shallow ? container.listBlobsByHierarchy('/', options) : container.listBlobsFlat(options);
      for await (const { segment, continuationToken } of listing.byPage({
        continuationToken: token,
        maxPageSize: pageSize ?? 1000,
      })) {
        const { blobItems, blobPrefixes = [] }: BlobHierarchyListSegment = segment;
        const folders = blobPrefixes.map((folder) => ({ key: folder.name }));
        return { items: [...folders, ...blobItems.map(itemOf)], isLast: !continuationToken, next: continuationToken };
      }
      return { items: [], isLast: true };
    },

    async get(key, { offset, length, stamp }, abortSignal) {
      const conditions = stamp ? { ifMatch: `"${stamp}"` } : {};
      const got = await container
        .getBlobClient(key)
        .download(offset, length, { conditions, abortSignal, maxRetryRequests: 0 });
      return {
        stamp: stampOf(got.etag),
        isWhole: !got.contentRange,
        bytes: got.contentLength,
        body: got.readableStreamBody as Readable,
      };
    },

    async put(key, content) {
      const blob = uploader.getBlockBlobClient(key);
      if (ArrayBuffer.isView(content))
        await blob.uploadData(content, { maxSingleShotSize: PART_BYTES, blockSize: PART_BYTES });
      else await blob.uploadStream(Readable.from(content, { objectMode: false }), PART_BYTES, 4);
    },

    async remove(key, abortSignal) {
      await container.getBlobClient(key).deleteIfExists({ abortSignal });
    },
  };
}

/**
 * The SDK's `tryTimeoutInMs` is only sent to the server, and a request's `timeout` keeps the process alive after a
 * failure (storage-blob 12.32). This limit is on a whole part, so it is generous.
 */
const retriedUploads: RequestPolicyFactory = {
  create: (next) => ({
    sendRequest: (request) =>
      withRetries(async () => {
        const abortSignal = AbortSignal.timeout(10 * timeoutMs());
        const response = await next.sendRequest(Object.assign(request, { abortSignal }));
        if (response.status < 300) return response;
        throw Object.assign(new Error('Azure refused an upload.'), { statusCode: response.status, response });
      }, failureOf),
  }),
};

function itemOf(blob: BlobItem): Page['items'][number] {
  if (blob.name.endsWith('/')) return { key: blob.name };
  return marksFolder(blob) ? { key: `${blob.name}/` } : { key: blob.name, info: infoOf(blob.properties) };
}

/** Data Lake Storage shows each folder as an empty blob. */
function marksFolder({ metadata = {} }: Pick<BlobItem, 'metadata'>): boolean {
  return Object.entries(metadata).some(([name, value]) => name.toLowerCase() === 'hdi_isfolder' && value === 'true');
}

function infoOf(blob: { contentLength?: number; etag?: string; lastModified?: Date }): ObjectInfo {
  return { bytes: blob.contentLength ?? 0, stamp: stampOf(blob.etag), modifiedMs: blob.lastModified?.getTime() ?? 0 };
}

function failureOf(error: unknown): Failure {
  const { statusCode, code, name, response } = error as Partial<RestError>;
  const header = (wanted: string): string | undefined => response?.headers.get(wanted);
  return { status: statusCode, code: header('x-ms-error-code') ?? code ?? name, retryAfter: header('retry-after') };
}
