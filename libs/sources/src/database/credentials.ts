const WELL_FORMED = /^[^/]+\/\/([^/?#]*@)?(\[[^\]]*\]|[^/?#@:]*)(:\d+)?(\/[^?#@]*([?#].*)?|[?#][^@]*)?$/s;
/** What passes for a table's name or a query, and goes on to name a host. */
const LATER_HOST = /^[^?#]*(?:#[^"]*|\?(?!\w+=).*)@[\w.-]+(?::\d+)?\//s;

/** After what passes for a password and a host: an `@` that is neither in a quoted name nor in a `password=`. */
function hasLaterAt(url: string): boolean {
  const [, query = '', name = ''] = /^[^/]+\/\/[^:/?#]*:[^/?#]*@[^?#]*([^#]*)(.*)/s.exec(url) ?? [];
  return (query.replaceAll(/password=[^&/]*/gi, '') + name.replaceAll(/(?<=[#."])"[^"]*"(?=[."]|$)/g, '')).includes(
    '@',
  );
}

/** False where a password's `/`, `?` or `#` is not percent-encoded, so that a parser would take it for the host. */
export const isWellFormedUrl = (url: string): boolean =>
  WELL_FORMED.test(url) && !LATER_HOST.test(url) && !hasLaterAt(url);

/** A reference that is safe to store and show: a URL loses its passwords and tokens, and keeps its user. A path is unchanged. */
export function withoutCredentials(reference: string): string {
  if (!/^(jdbc:)?[a-z][a-z\d+.-]*:\/\//i.test(reference)) return reference;
  const password = isWellFormedUrl(reference) ? /^([^/]+\/\/[^:/?#]*):[^/?#]*@/ : /^([^/]+\/\/[^:]*):.*@/s;
  return reference.replace(password, '$1@').replace(/^([^?#]*)\?([^#]*)/, (_, address: string, query: string) => {
    const kept = query
      .split('&')
      .filter((pair) => !/(password|token)$/i.test([...new URLSearchParams(pair).keys()].join('')));
    return kept.length > 0 ? `${address}?${kept.join('&')}` : address;
  });
}
