import type { Mechanism } from 'kafkajs';
import type { TokenSource } from './tokens.js';

/**
 * SASL OAUTHBEARER (RFC 7628). A connection signs in again shortly before the end that the broker gave its session,
 * and then asks for a token again. kafkajs 2.2.4 has the mechanism too, but takes a broker's refusal for success.
 */
export function oauthBearer(tokens: TokenSource, extensions: readonly string[]): Mechanism {
  return {
    mechanism: 'oauthbearer',
    authenticationProvider: ({ saslAuthenticate }) => ({
      async authenticate() {
        const greeting = ['n,,', `auth=Bearer ${await tokens.current()}`, ...extensions, '', ''].join('\x01');
        const answer = await saslAuthenticate({
          request: { encode: () => withLength(Buffer.from(greeting)) },
          response: { decode: (bytes) => bytes.subarray(LENGTH_BYTES), parse: (bytes) => bytes.toString() },
        });
        // Only a refusal has any content (section 3.2.2).
        if (!answer) return;
        tokens.refused?.();
        const status = /"status"\s*:\s*"(\w{1,40})"/.exec(answer)?.[1] ?? 'no reason given';
        throw new Error(`The broker refused the OAuth token (${status}). Check its scope, audience and extensions.`);
      },
    }),
  };
}

const LENGTH_BYTES = 4;

function withLength(bytes: Buffer): Buffer {
  const length = Buffer.alloc(LENGTH_BYTES);
  length.writeInt32BE(bytes.length);
  return Buffer.concat([length, bytes]);
}
