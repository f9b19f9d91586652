const CERTIFICATES = { sslrootcert: 'PGSSLROOTCERT', sslcert: 'PGSSLCERT', sslkey: 'PGSSLKEY' };

/** A PostgreSQL URL with the certificates that libpq's variables name, which `pg` takes only from the URL. */
export function withPostgresCertificates(url: string): string {
  const [address = '', query = ''] = url.split(/\?(.*)/s);
  const given = new URLSearchParams(query);
  const named = Object.entries(CERTIFICATES).flatMap(([name, variable]): [string, string][] => {
    const path = process.env[variable];
    return path && !given.has(name) ? [[name, path]] : [];
  });
  const mode = given.get('sslmode') ?? process.env['PGSSLMODE'];
  const isSocket = /^[^/]+\/\/(?:[^/]*@)?%2f/i.test(address) || given.get('host')?.startsWith('/');
  if (named.length === 0 || mode === 'disable' || isSocket) return url;

  // "system" stands for the authorities that are trusted anyway.
  const added = new URLSearchParams(named.filter(([, path]) => path !== 'system'));
  if (!given.has('sslmode')) added.set('sslmode', mode || 'verify-full');
  // As in libpq, these two trust a private authority's certificate for any host name.
  if (added.has('sslrootcert') && (mode === 'require' || mode === 'verify-ca')) added.set('uselibpqcompat', 'true');
  return `${address}?${[query, added.toString()].filter(Boolean).join('&')}`;
}
