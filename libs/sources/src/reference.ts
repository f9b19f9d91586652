import { z } from 'zod';
import { exists, resolveLocation } from '#storage';

export type VersionChoice =
  { by: 'number'; version: number } | { by: 'stepsBack'; steps: number } | { by: 'time'; timeMs: number };

export const LATEST: VersionChoice = { by: 'stepsBack', steps: 0 };

const IsoTime = z.union([z.iso.datetime({ offset: true, local: true }), z.iso.date()]);

/** Where a reference points, and the version that it names. A path that exists is taken whole. */
export async function locateVersion(
  reference: string,
  baseFolder = '.',
): Promise<{ uri: string; choice?: VersionChoice }> {
  const whole = resolveLocation(baseFolder, reference);
  const split = splitVersion(reference);
  return split && !(await exists(whole))
    ? { uri: resolveLocation(baseFolder, split.path), choice: split.choice }
    : { uri: whole };
}

/** Splits `orders@v12`, `orders@-1` or `orders@2026-12-01T00:00:00Z`. A time with no offset is UTC. */
export function splitVersion(reference: string): { path: string; choice: VersionChoice } | undefined {
  const [, path, suffix] = /^(.+)@([^@]+)$/s.exec(reference) ?? [];
  if (path === undefined || suffix === undefined) return undefined;
  if (/^v\d+$/.test(suffix)) return { path, choice: { by: 'number', version: Number(suffix.slice(1)) } };
  if (/^-\d+$/.test(suffix)) return { path, choice: { by: 'stepsBack', steps: Number(suffix.slice(1)) } };
  if (!IsoTime.safeParse(suffix).success) return undefined;
  return { path, choice: { by: 'time', timeMs: Date.parse(/T[\d:.]+$/.test(suffix) ? `${suffix}Z` : suffix) } };
}
