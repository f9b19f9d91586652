import { S3, type S3ClientConfig, type S3ServiceException } from '@aws-sdk/client-s3';
import { timeoutMs } from '../settings.js';

const WRONG_REGION = /^(AuthorizationHeaderMalformed|IllegalLocationConstraintException)$/;

/**
 * Makes clients that share what one of them learns of a bucket's region. The SDK's `followRegionRedirects` (3.1194)
 * forgets it after each request, changes it under the others in flight, and follows neither a 307 nor most 400s.
 */
export async function regionalClients(bucket: string, known?: string): Promise<(config: S3ClientConfig) => S3> {
  const { AWS_REGION, AWS_DEFAULT_REGION } = process.env;
  let region = known || AWS_REGION || AWS_DEFAULT_REGION || (await new S3().config.region().catch(() => 'us-east-1'));

  return (config) => {
    const client = new S3({ ...config, region: async () => region });
    client.middlewareStack.add(
      (next, { commandName }) =>
        async (request) => {
          const tried = region;
          try {
            return await next(request);
          } catch (error) {
            if (commandName === 'HeadBucketCommand' || !mayBeElsewhere(error, commandName)) throw error;
            const asked = (): Promise<string | undefined> =>
              client
                .headBucket({ Bucket: bucket }, { abortSignal: AbortSignal.timeout(timeoutMs()) })
                .then(({ BucketRegion }) => BucketRegion, regionIn);
            region = regionIn(error) ?? (await asked()) ?? region;
            if (region === tried) throw error;
            return next(request);
          }
        },
      { step: 'initialize', priority: 'high' },
    );
    return client;
  };
}

/** The answer to a HEAD has no body to say what was bad about the request. */
function mayBeElsewhere(error: unknown, command: string | undefined): boolean {
  const { name = '', $metadata } = error as Partial<S3ServiceException>;
  const status = $metadata?.httpStatusCode ?? 0;
  if (status === 400) return command === 'HeadObjectCommand' || WRONG_REGION.test(name);
  return [301, 302, 307].includes(status);
}

function regionIn(error: unknown): string | undefined {
  const { $response, Region } = error as Partial<S3ServiceException & { Region: string }>;
  return $response?.headers['x-amz-bucket-region'] ?? Region;
}
