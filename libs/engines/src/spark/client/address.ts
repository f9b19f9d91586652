import { DriftlineError } from '#model';

export interface Address {
  /** A name or an IP address, without brackets. */
  host: string;
  /** `host:port`: all of the URL that may be shown. */
  target: string;
  useTls: boolean;
  userId: string;
  /** Sent with every call. They hold the token. */
  headers: Record<string, string>;
  /** What no message may repeat. */
  secrets: string[];
}

const FORM = /^sc:\/\/(\[[\da-f:]+\]|[\w.-]+)(?::(\d{1,5}))?(?:\/((?:;[\w.-]+=[^;]*)*);?)?$/i;
const DEFAULT_PORT = '15002';
/** Parameters that are no header. Each diff has a session of its own, so `session_id` is passed over. */
const RESERVED = ['token', 'use_ssl', 'user_id', 'user_agent', 'session_id', 'grpc_max_message_size'];

/** Reads `sc://host:port/;name=value;…`. As in Spark's own clients, a token turns TLS on. */
export function parseAddress(url: string): Address {
  const [, host, port = DEFAULT_PORT, list = ''] = FORM.exec(url.trim()) ?? [];
  if (host === undefined || Number(port) > 65_535) throw invalid('is not well formed');
  const parameters = new Map(list.split(';').slice(1).map(parameterOf));
  const token = parameters.get('token');
  const useSsl = parameters.get('use_ssl')?.toLowerCase() ?? String(Boolean(token));
  if (useSsl !== 'true' && useSsl !== 'false') throw invalid('has a use_ssl that is neither true nor false');
  const others = [...parameters].filter(([name]) => !RESERVED.includes(name));
  if (others.some(([name]) => name.endsWith('-bin')))
    throw invalid('has a header that ends in -bin, which gRPC keeps for bytes');
  return {
    host: host.replaceAll(/[[\]]/g, ''),
    target: `${host}:${port}`,
    useTls: useSsl === 'true',
    userId: parameters.get('user_id') ?? 'driftline',
    headers: { ...Object.fromEntries(others), ...(token && { authorization: `Bearer ${token}` }) },
    secrets: [token ?? '', ...others.map(([, text]) => text)].filter(Boolean),
  };
}

/** The server that the environment names. */
export function sparkUrl(env: NodeJS.ProcessEnv = process.env): string {
  if (env.DRIFTLINE_SPARK_URL) return env.DRIFTLINE_SPARK_URL;
  throw new DriftlineError(
    'spark_not_configured',
    'The engine is spark, and DRIFTLINE_SPARK_URL is not set. Set it to a Spark Connect server, such as sc://spark:15002.',
  );
}

function parameterOf(pair: string): [string, string] {
  const at = pair.indexOf('=');
  let text: string;
  try {
    text = decodeURIComponent(pair.slice(at + 1));
  } catch {
    throw invalid('has a % that is not written as %25');
  }
  if (!/^[ -~]*$/.test(text)) throw invalid('has a value that is not printable ASCII');
  return [pair.slice(0, at).toLowerCase(), text];
}

// The URL is never quoted: in a malformed one, the token could be anywhere.
function invalid(fault: string): DriftlineError {
  const message = `DRIFTLINE_SPARK_URL ${fault}. Write it as sc://host:15002 or sc://host:443/;use_ssl=true;token=TOKEN.`;
  return new DriftlineError('invalid_spark_url', message);
}
