import { isIP } from 'node:net';
import { checkServerIdentity } from 'node:tls';
import { Client, credentials, Metadata } from '@grpc/grpc-js';
import protobuf from 'protobufjs';
import type { Address } from './address.js';
import { PROTOCOL, type ExecuteResponse } from './protocol.js';

const service = protobuf.parse(PROTOCOL).root.resolveAll().lookupService('SparkConnectService');

const OPTIONS = {
  'grpc.max_receive_message_length': -1,
  'grpc.initial_reconnect_backoff_ms': 200,
  'grpc.max_reconnect_backoff_ms': 2000,
  // Otherwise a new channel would inherit another's failed connection, and its wait.
  'grpc.use_local_subchannel_pool': 1,
};

/** Spark ends a stream after two minutes, to be reattached. One that is open far longer has a dead peer. */
const STREAM_DEADLINE_MS = 300_000;

type Codec<T> = [path: string, encode: (request: object) => Buffer, decode: (bytes: Buffer) => T];

/** One gRPC connection to a Spark Connect server. It retries nothing. */
export class Channel {
  private readonly client: Client;
  private readonly metadata = new Metadata();

  constructor({ host, target, useTls, headers }: Address) {
    const security = useTls
      ? credentials.createSsl(null, null, null, { checkServerIdentity: (_, given) => checkServerIdentity(host, given) })
      : credentials.createInsecure();
    // gRPC would send an IP address as TLS's server name, which Node 26 refuses.
    const serverName = isIP(host) ? { 'grpc.ssl_target_name_override': 'spark.invalid' } : {};
    // Without the scheme, a host called `unix` would be taken for one.
    this.client = new Client(`dns:${target}`, security, { ...OPTIONS, ...serverName });
    for (const [name, text] of Object.entries(headers)) this.metadata.set(name, text);
  }

  call<T>(method: string, request: object, timeoutMs: number, signal?: AbortSignal): Promise<T> {
    signal?.throwIfAborted();
    return new Promise((resolve, reject) => {
      const cancel = (): void => call.cancel();
      const options = { deadline: Date.now() + timeoutMs };
      const call = this.client.makeUnaryRequest(
        ...codec<T>(method),
        request,
        this.metadata,
        options,
        (error, answer) => {
          signal?.removeEventListener('abort', cancel);
          if (error) reject(error);
          else resolve(answer!);
        },
      );
      signal?.addEventListener('abort', cancel);
    });
  }

  async *stream(method: string, request: object, signal?: AbortSignal): AsyncGenerator<ExecuteResponse> {
    signal?.throwIfAborted();
    const options = { deadline: Date.now() + STREAM_DEADLINE_MS };
    const call = this.client.makeServerStreamRequest(...codec(method), request, this.metadata, options);
    const cancel = (): void => call.cancel();
    signal?.addEventListener('abort', cancel);
    try {
      yield* call;
    } finally {
      signal?.removeEventListener('abort', cancel);
    }
  }

  close(): void {
    this.client.close();
  }
}

function codec<T>(method: string): Codec<T> {
  const { resolvedRequestType: requests, resolvedResponseType: responses } = service.methods[method]!;
  return [
    `/spark.connect.SparkConnectService/${method}`,
    (request) => Buffer.from(requests!.encode(requests!.fromObject(request)).finish()),
    (bytes) => responses!.decode(bytes) as T,
  ];
}
