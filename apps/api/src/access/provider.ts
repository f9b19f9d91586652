import * as client from 'openid-client';
import type { OidcConfig } from '#model';
import { personIn } from './claims.js';

const TIMEOUT_SECONDS = 10;

/** What ties the provider's answer to the browser that asked for it. */
export interface Challenge {
  state: string;
  nonce: string;
  verifier: string;
}

/** Where to send a person to sign in. */
export async function authorize(oidc: OidcConfig, callback: string): Promise<{ url: string; challenge: Challenge }> {
  const [state, nonce, verifier] = [client.randomState(), client.randomNonce(), client.randomPKCECodeVerifier()];
  const url = client.buildAuthorizationUrl(await discover(oidc), {
    redirect_uri: callback,
    scope: [...new Set(['openid', ...(oidc.scopes ?? ['profile', 'email'])])].join(' '),
    code_challenge: await client.calculatePKCECodeChallenge(verifier),
    code_challenge_method: 'S256',
    state,
    nonce,
  });
  return { url: url.href, challenge: { state, nonce, verifier } };
}

/** Whom the provider's answer, which is the URL that it sent them back to, vouches for. Throws if it does not. */
export async function personOf(
  oidc: OidcConfig,
  answer: URL,
  { state, nonce, verifier }: Challenge,
): Promise<{ subject: string; name: string; groups: string[] }> {
  const provider = await discover(oidc);
  const checks = { expectedState: state, expectedNonce: nonce, pkceCodeVerifier: verifier };
  const tokens = await client.authorizationCodeGrant(provider, answer, checks);
  const identity = tokens.claims();
  if (identity === undefined) throw new Error('The provider gave no ID token.');
  let { name, groups } = personIn([identity], oidc.groupsClaim);
  // A provider may keep all but the subject out of the ID token (OpenID Connect Core, 5.4).
  if (!(name && groups) && provider.serverMetadata().userinfo_endpoint) {
    const more = await client.fetchUserInfo(provider, tokens.access_token, identity.sub);
    ({ name, groups } = personIn([identity, more], oidc.groupsClaim));
  }
  return { subject: identity.sub, name: name ?? identity.sub, groups: groups ?? [] };
}

/** Anew for each sign-in, which is rare, so that nothing stale outlasts an outage or a change at the provider. */
async function discover({ issuer, clientId, clientSecret }: OidcConfig): Promise<client.Configuration> {
  const url = new URL(issuer);
  // The config takes plain HTTP only on loopback.
  const execute = url.protocol === 'http:' ? [client.allowInsecureRequests] : [];
  const authenticate: client.ClientAuth = (server, ...rest) => {
    if (clientSecret === undefined) return client.None()(server, ...rest);
    const takesBasic = server.token_endpoint_auth_methods_supported?.includes('client_secret_basic') ?? true;
    return (takesBasic ? client.ClientSecretBasic : client.ClientSecretPost)(clientSecret)(server, ...rest);
  };
  return client.discovery(url, clientId, undefined, authenticate, { execute, timeout: TIMEOUT_SECONDS });
}
