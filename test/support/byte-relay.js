import { once } from 'node:events';
import { connect, createServer } from 'node:net';

/**
 * A way to a database's or a store's server, on loopback, that counts the bytes which pass in both directions.
 * @param {string} url
 */
export async function byteRelay(url) {
  const { hostname, port } = new URL(url);
  let bytes = 0;
  const server = createServer({ noDelay: true }, (client) => {
    const database = connect({ host: hostname, port: Number(port || 5432), noDelay: true });
    for (const [from, to] of [
      [client, database],
      [database, client],
    ]) {
      // A client may keep its connection after the last request.
      from.unref();
      from.on('data', (chunk) => (bytes += chunk.length));
      from.on('error', () => to.destroy()).pipe(to);
    }
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return {
    /** @param {string} direct The URL of any database on that server. */
    via: (direct) => Object.assign(new URL(direct), { host: `127.0.0.1:${server.address().port}` }).href,
    /** The bytes since the last call. */
    take() {
      const taken = bytes;
      bytes = 0;
      return taken;
    },
    close: () => void server.close(),
  };
}
