import { z } from 'zod';
import { DriftlineError, MAX_NODES, parseInput } from '#model';
import { parseTokens, type Token } from './access/tokens.js';

export interface HttpOptions {
  host: string;
  /** 0 takes a free one. */
  port: number;
  /** Without it, only the probes and this process's own metrics are served. */
  api: boolean;
  /** Is called before the other roles begin to work. */
  onListening?: (url: string) => void;
}

/** Injects the listener's `Settings`. */
export const SETTINGS = Symbol('settings');

export interface Settings extends HttpOptions {
  /** Those of `DRIFTLINE_TOKENS`. */
  tokens: Token[];
  maxBodyBytes: number;
  maxNodes: number;
  maxWritesPerMinute: number;
  maxWaits: number;
  maxMetricNodes: number;
}

const limit = (fallback: number, most = Number.MAX_SAFE_INTEGER): z.ZodType<number> =>
  z
    .string()
    .regex(/^[1-9]\d*$/, 'must be a whole number above 0')
    .transform(Number)
    .pipe(z.number().max(most, `must be at most ${most}`))
    .default(fallback);

const Limits = z.object({
  DRIFTLINE_MAX_BODY_BYTES: limit(10 * 1024 * 1024),
  DRIFTLINE_MAX_NODES: limit(MAX_NODES, MAX_NODES),
  DRIFTLINE_MAX_WRITES_PER_MINUTE: limit(3000),
  DRIFTLINE_MAX_WAITS: limit(256),
  DRIFTLINE_MAX_METRIC_NODES: limit(10_000),
});

/** An empty variable counts as unset. */
export function settingsOf(options: HttpOptions, env: NodeJS.ProcessEnv): Settings {
  const given = Object.fromEntries(Object.entries(env).filter(([, value]) => value !== ''));
  const limits = parseInput(Limits, given, ({ message }) => new DriftlineError('invalid_config', message));
  const tokens = given.DRIFTLINE_TOKENS === undefined ? [] : parseTokens(given.DRIFTLINE_TOKENS);
  return {
    ...options,
    tokens,
    maxBodyBytes: limits.DRIFTLINE_MAX_BODY_BYTES,
    maxNodes: limits.DRIFTLINE_MAX_NODES,
    maxWritesPerMinute: limits.DRIFTLINE_MAX_WRITES_PER_MINUTE,
    maxWaits: limits.DRIFTLINE_MAX_WAITS,
    maxMetricNodes: limits.DRIFTLINE_MAX_METRIC_NODES,
  };
}
