export type Claims = Record<string, unknown>;

/** What the first of `sources` to have each says. A source's e-mail address goes by that source's own `email_verified`. */
export function personIn(sources: Claims[], groupsClaim = 'groups'): { name?: string; groups?: string[] } {
  const names = [...sources.map(verifiedEmailIn), ...sources.map((claims) => claims['preferred_username'])];
  const groups = sources
    .map((claims) => claimAt(claims, groupsClaim))
    .find((claim) => claim !== undefined && claim !== null);
  return {
    name: names.find((name): name is string => typeof name === 'string' && /^\P{Cc}+$/u.test(name)),
    groups: groups === undefined ? undefined : [groups].flat().filter((group) => typeof group === 'string'),
  };
}

/** An address that nobody verified could be anyone's, and the audit goes by this name. Amazon Cognito writes the flag as text. */
function verifiedEmailIn({ email, email_verified: isVerified }: Claims): unknown {
  return isVerified === false || isVerified === 'false' ? undefined : email;
}

/** A claim's own name may hold dots, as a URL does. */
function claimAt(claims: Claims, name: string): unknown {
  return claims[name] ?? name.split('.').reduce<unknown>((part, key) => (part as Claims | undefined)?.[key], claims);
}
