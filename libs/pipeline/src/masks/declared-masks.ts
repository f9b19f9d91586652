import { isDeepStrictEqual } from 'node:util';
import type { Config } from '#config';
import { declaredMasks, type History } from '#history';

const derived = new WeakMap<Config, Config>();

/** The same with a config that also masks the names which runs have declared. Any process may have added one. */
export async function withDeclaredMasks<Given extends { history?: History; config: Config }>(
  given: Given,
): Promise<Given> {
  const { history, config } = given;
  const names = (await history?.read(declaredMasks)) ?? [];
  if (isDeepStrictEqual(names, config.declaredMasks ?? [])) return given;
  const last = derived.get(config);
  const masking = last && isDeepStrictEqual(names, last.declaredMasks) ? last : { ...config, declaredMasks: names };
  derived.set(config, masking);
  return { ...given, config: masking };
}
