import { z } from 'zod';
import type { VersionName } from '#model';
import { exists, resolveLocation } from '#storage';

export type VersionChoice =
  /** A version's number or id, with no leading zero. It may be beyond 2^53. */
  | { by: 'number'; digits: string }
  /** A branch or a tag. */
  | { by: 'name'; name: string }
  | { by: 'stepsBack'; steps: number }
  | { by: 'time'; timeMs: number };

export const LATEST: VersionChoice = { by: 'stepsBack', steps: 0 };

export const numbered = (version: VersionName): VersionChoice => ({ by: 'number', digits: String(BigInt(version)) });

const IsoTime = z.union([z.iso.datetime({ offset: true, local: true }), z.iso.date()]);

/** Where a reference points, and the version that it names. A path that exists is taken whole. */
export async function locateVersion(
  reference: string,
  baseFolder = '.',
): Promise<{ uri: string; choice?: VersionChoice }> {
  const whole = resolveLocation(baseFolder, reference);
  const split = splitVersion(reference);
  if (!split || (await exists(whole))) return { uri: whole };
  const uri = resolveLocation(baseFolder, split.path);
  // Any text may be a branch's name, and many a path has an `@`.
  const isPath = split.choice.by === 'name' && !(await exists(uri).catch(() => false));
  return isPath ? { uri: whole } : { uri, choice: split.choice };
}

/** Splits `orders@v12`, `orders@-1`, `orders@2026-12-01T00:00:00Z` or `orders@audit`. A time with no offset is UTC. */
export function splitVersion(reference: string): { path: string; choice: VersionChoice } | undefined {
  const [, path, suffix] = /^(.+)@([^@]+)$/s.exec(reference) ?? [];
  if (path === undefined || suffix === undefined) return undefined;
  if (/^v-?\d+$/.test(suffix)) return { path, choice: numbered(suffix.slice(1)) };
  if (/^-\d+$/.test(suffix)) return { path, choice: { by: 'stepsBack', steps: Number(suffix.slice(1)) } };
  if (!IsoTime.safeParse(suffix).success) return { path, choice: { by: 'name', name: suffix } };
  return { path, choice: { by: 'time', timeMs: Date.parse(/T[\d:.]+$/.test(suffix) ? `${suffix}Z` : suffix) } };
}
