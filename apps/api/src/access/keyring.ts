import { variableIn, type Config } from '#config';
import { groupBy, type Caller, type Grant, type GrantConfig, type InputPath, type OidcConfig } from '#model';
import { digestOf, type Token } from './tokens.js';

/** Who may do what under one config, with its secrets filled in. */
export interface Keyring {
  /** By their digests. */
  tokens: Map<string, Caller>;
  groups: { name: string; grant: Grant }[];
  oidc: OidcConfig | undefined;
  /** Why a token, or the provider, is left out. They name variables and never their values. */
  faults: string[];
}

/** `given` are the tokens from outside the config. */
export function keyringOf(config: Config, given: readonly Token[], env: NodeJS.ProcessEnv): Keyring {
  const { tokens = [], groups = [], oidc } = config.access ?? {};
  const faults: string[] = [];
  const secretAt = (path: InputPath, text: string, form: RegExp): string | undefined => {
    const variable = variableIn(text) ?? '';
    const secret = Object.hasOwn(env, variable) ? env[variable]?.trim() : undefined;
    if (secret && form.test(secret)) return secret;
    const fault = secret ? 'must be ASCII with no space' : 'is not set';
    faults.push(`${config.placeOf(['access', ...path])}: the variable ${variable} ${fault}.`);
    return undefined;
  };
  const configured = tokens.flatMap((entry, index): Token[] => {
    const secret = secretAt(['tokens', index, 'token'], entry.token, /^[!-~]+$/);
    return secret === undefined ? [] : [{ name: entry.name, digest: digestOf(secret), grant: grantOf(config, entry) }];
  });
  const callers = [...groupBy([...configured, ...given], ({ digest }) => digest)].map(
    ([digest, same]): [string, Caller] => [
      digest,
      { name: same[0].name, via: 'token', grants: same.map(({ grant }) => grant) },
    ],
  );
  const clientSecret = oidc?.clientSecret && secretAt(['oidc', 'clientSecret'], oidc.clientSecret, /./);
  return {
    tokens: new Map(callers),
    groups: groups.map((entry) => ({ name: entry.name, grant: grantOf(config, entry) })),
    oidc: oidc && (clientSecret || !oidc.clientSecret) ? { ...oidc, clientSecret } : undefined,
    faults,
  };
}

function grantOf(config: Config, { role, pipelines, owners, roots }: GrantConfig): Grant {
  if ((pipelines ?? owners) === undefined) return { role, pipelines: ['*'] };
  // A name with a `*` would be read as a pattern, by which a team's own file could claim every pipeline.
  const owned = Object.entries(config.pipelines).flatMap(([name, { owner }]) =>
    owner !== undefined && owners?.includes(owner) && !name.includes('*') ? name : [],
  );
  return { role, pipelines: [...(pipelines ?? []), ...owned], ...(roots && { roots }) };
}
