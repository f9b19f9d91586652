import { Readable } from 'node:stream';
import type { S3, S3ClientConfig, S3ServiceException } from '@aws-sdk/client-s3';
import { defaultProvider } from '@aws-sdk/credential-provider-node';
import { Upload } from '@aws-sdk/lib-storage';
import { codeOf, messageOf } from '#model';
import type { Agents } from '../../proxy.js';
import type { ObjectInfo } from '../../store.js';
import { type Bucket, type Failure, grantedFor, type Opening, stampOf } from '../bucket.js';
import { withRetries } from '../retries.js';
import { regionalClients } from './s3-region.js';
import { isSwitchedOn, PART_BYTES, timeoutMs } from '../settings.js';

const UNSIGNED: S3ClientConfig = {
  credentials: { accessKeyId: '', secretAccessKey: '' },
  signer: { sign: async (request) => request },
};

export async function open(opening: Opening): Promise<Bucket> {
  const { authority: name, agents } = opening;
  const { AWS_ENDPOINT_URL, AWS_ENDPOINT_URL_S3, AWS_REGION, AWS_DEFAULT_REGION, AWS_REQUEST_PAYER } = process.env;
  // On Node 20 the SDK would print a notice about its own future releases with every command.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
  const granted = grantedFor('s3', opening);
  const signing = granted ? { credentials: keysOf(granted) } : await findCredentials(agents);
  const compatible = Boolean(granted?.endpoint || AWS_ENDPOINT_URL_S3 || AWS_ENDPOINT_URL);
  const config: S3ClientConfig = {
    ...signing,
    endpoint: granted?.endpoint,
    forcePathStyle: granted?.pathStyle ?? compatible,
    maxAttempts: 1,
    // With it, Node writes the request's head before a proxy's agent can address it.
    expectContinueHeader: false,
    // Many compatible stores refuse the checksums that the SDK adds unasked.
    ...(compatible && { requestChecksumCalculation: 'WHEN_REQUIRED' }),
    responseChecksumValidation: 'WHEN_REQUIRED',
  };
  // Whoever reads through a catalog need have no AWS settings, so a missing region is not looked for.
  const clientWith = await regionalClients(
    name,
    granted && (granted.region || AWS_REGION || AWS_DEFAULT_REGION || 'us-east-1'),
  );
  const client = clientWith({ ...config, requestHandler: { ...agents } });
  const uploader = clientWith({
    ...config,
    requestHandler: { ...agents, connectionTimeout: timeoutMs(), socketTimeout: timeoutMs() },
  });
  uploader.middlewareStack.add((next) => (request) => withRetries(() => next(request), failureOf), {
    step: 'initialize',
  });
  const pays = /^(requester|true|1|yes)$/i.test(AWS_REQUEST_PAYER ?? '');
  if (pays) for (const each of [client, uploader]) acceptCharges(each);
  let isKnownToExist = false;

  return {
    credentialAdvice: 'AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE',
    // S3 denies a requester who has not agreed to pay as it denies anyone else.
    denialHint: pays ? undefined : 'If the bucket has the requester pay, set AWS_REQUEST_PAYER=requester.',
    anonymous: signing === UNSIGNED,
    failureOf,

    async head(key, abortSignal) {
      try {
        const head = await client.headObject({ Bucket: name, Key: key }, { abortSignal });
        if (head.ContentLength === 0 && /^(application\/x|httpd\/unix)-directory/.test(head.ContentType ?? ''))
          return 'folder';
        return infoOf(head.ContentLength, head.ETag, head.LastModified);
      } catch (error) {
        const { status } = failureOf(error);
        // The answer to a HEAD has no body to say that the bucket is missing, or a token expired. A listing's has.
        if (status === 400 || (status === 404 && !isKnownToExist))
          await client
            .listObjectsV2({ Bucket: name, Prefix: `${key}/`, MaxKeys: 1 }, { abortSignal })
            .catch(unlessDenied);
        if (status !== 404) throw error;
        isKnownToExist = true;
        return undefined;
      }
    },

    async list({ prefix, shallow, pageSize, token }, abortSignal) {
      const page = await client.listObjectsV2(
        {
          Bucket: name,
          Prefix: prefix,
          Delimiter: shallow ? '/' : undefined,
          MaxKeys: pageSize,
          ContinuationToken: token,
        },
        { abortSignal },
      );
      const folders = (page.CommonPrefixes ?? []).map(({ Prefix = '' }) => ({ key: Prefix }));
      const objects = (page.Contents ?? []).map(({ Key = '', Size, ETag, LastModified }) => {
        // EMR and older Hadoop mark the folder `a` with the object `a_$folder$`.
        const key = Key.replace(/_\$folder\$$/, '/');
        return key.endsWith('/') ? { key } : { key, info: infoOf(Size, ETag, LastModified) };
      });
      return {
        items: [...folders, ...objects],
        isLast: !page.IsTruncated && !page.NextContinuationToken,
        next: page.NextContinuationToken,
      };
    },

    async get(key, { offset, length, stamp }, abortSignal) {
      const last = length === undefined ? '' : offset + length - 1;
      const range = offset === 0 && length === undefined ? undefined : `bytes=${offset}-${last}`;
      const got = await client.getObject(
        { Bucket: name, Key: key, Range: range, IfMatch: stamp ? `"${stamp}"` : undefined },
        { abortSignal },
      );
      return {
        stamp: stampOf(got.ETag),
        isWhole: !got.ContentRange,
        bytes: got.ContentLength,
        body: got.Body as Readable,
      };
    },

    async put(key, content) {
      const body = ArrayBuffer.isView(content) ? content : Readable.from(content);
      await new Upload({
        client: uploader,
        params: { Bucket: name, Key: key, Body: body },
        partSize: PART_BYTES,
      }).done();
    },

    async remove(key, abortSignal) {
      await client.deleteObject({ Bucket: name, Key: key }, { abortSignal });
    },
  };
}

/** On every request, which includes those that `Upload` makes by itself. */
function acceptCharges({ middlewareStack }: S3): void {
  middlewareStack.add(
    (next) => (call) => {
      (call.request as { headers: Record<string, string> }).headers['x-amz-request-payer'] = 'requester';
      return next(call);
    },
    { step: 'build' },
  );
}

interface Keys {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
}

/** A copy, as the SDK writes into what it is given. */
function keysOf({ accessKeyId, secretAccessKey, sessionToken }: Keys): Keys {
  return { accessKeyId, secretAccessKey, sessionToken };
}

/** Requests go unsigned if there are no credentials at all, but not if some are set up and fail. */
async function findCredentials(agents: Agents): Promise<S3ClientConfig> {
  if (isSwitchedOn('AWS_SKIP_SIGNATURE')) return UNSIGNED;
  const credentials = defaultProvider({ clientConfig: { requestHandler: { ...agents } } });
  try {
    await credentials();
    return { credentials };
  } catch (error) {
    if (messageOf(error) === 'Could not load credentials from any providers' && !process.env.AWS_PROFILE)
      return UNSIGNED;
    throw error;
  }
}

function unlessDenied(error: unknown): void {
  if (failureOf(error).status !== 403) throw error;
}

function infoOf(bytes = 0, etag?: string, modified?: Date): ObjectInfo {
  return { bytes, stamp: stampOf(etag), modifiedMs: modified?.getTime() ?? 0 };
}

function failureOf(error: unknown): Failure {
  const { name, $metadata, $response } = error as Partial<S3ServiceException>;
  const status = $metadata?.httpStatusCode;
  // The answer to a HEAD has no body to say SlowDown. The request's id shows that it comes from the store itself.
  const isSlowDown = status === 503 && /^(Unknown|503)/.test(name ?? '') && $metadata?.requestId;
  const code = isSlowDown ? 'SlowDown' : (codeOf(error) ?? name);
  return { status, code, retryAfter: $response?.headers['retry-after'] };
}
