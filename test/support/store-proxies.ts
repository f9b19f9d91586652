import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type IncomingMessage, request, type Server, type ServerResponse } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { type AddressInfo, connect } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { tempFolder } from './folders.js';
import { type TestStore, withEnv } from './object-stores.js';

export type Answer = [status: number, headers?: Record<string, string>, body?: string];
export type Fault = 'busy' | 'reset' | 'cut' | 'stall' | Answer | undefined;

/** Runs `work` through a proxy that spoils requests as `faults` say: in turn, or for each. Returns the requests. */
export async function throughProxy(
  store: TestStore,
  faults: Fault[] | ((request: IncomingMessage) => Fault),
  work: () => Promise<unknown>,
): Promise<string[]> {
  const seen: string[] = [];
  const proxy = createServer((incoming, outgoing) => {
    const { method, headers } = incoming;
    const fault = Array.isArray(faults) ? faults[seen.length] : faults(incoming);
    seen.push([method, headers.range ?? headers['x-ms-range'] ?? []].flat().join(' '));
    if (fault === 'reset') return void incoming.socket.destroy();
    if (fault === 'busy' || Array.isArray(fault)) {
      const [status, sent, body]: Answer = fault === 'busy' ? [503] : fault;
      return void incoming.resume().on('end', () => outgoing.writeHead(status, sent).end(body));
    }
    forward(store.endpoint, incoming, outgoing, fault);
  });
  await listening(proxy, (port) => withEnv(store.envAt(`http://127.0.0.1:${port}`), work));
  return seen;
}

export const PROXY_PASSWORD = 'proxy-p@ssword';

/** Runs `work` with the URL of a forward proxy, which leads only to loopback. Returns the methods that it let through. */
export async function withForwardProxy(work: (url: string) => Promise<unknown>): Promise<string[]> {
  const seen: string[] = [];
  function admit({ method = '', headers }: IncomingMessage, target: URL): boolean {
    const isKnown = headers['proxy-authorization'] === `Basic ${btoa(`ann:${PROXY_PASSWORD}`)}`;
    return isKnown && ['127.0.0.1', 'localhost'].includes(target.hostname) && seen.push(method) > 0;
  }
  const proxy = createServer((incoming, outgoing) => {
    const target = new URL(incoming.url!);
    if (!admit(incoming, target)) return void incoming.resume().on('end', () => outgoing.writeHead(407).end());
    incoming.url = target.pathname + target.search;
    forward(target.origin, incoming, outgoing);
  }).on('connect', (incoming, socket) => {
    const target = new URL(`https://${incoming.url}`);
    if (!admit(incoming, target)) return void socket.end('HTTP/1.1 407 Who\r\ncontent-length: 0\r\n\r\n');
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(socket, connect(Number(target.port), '127.0.0.1'), socket, () => {});
  });
  await listening(proxy, (port) => work(`http://ann:${encodeURIComponent(PROXY_PASSWORD)}@127.0.0.1:${port}`));
  return seen;
}

/** Runs `work` with the variables that take a child process to the store over TLS. */
export function overTls(
  store: TestStore,
  work: (env: TestStore['env']) => Promise<unknown>,
  host = 'localhost',
  certified = 'DNS:localhost',
): Promise<void> {
  const pem = join(tempFolder(), 'server.pem');
  const make = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=store -addext';
  execFileSync('openssl', [...make.split(' '), `subjectAltName=${certified}`, '-keyout', pem, '-out', pem], {
    stdio: 'ignore',
  });
  const server = createTlsServer({ key: readFileSync(pem), cert: readFileSync(pem) }, (incoming, outgoing) =>
    forward(store.endpoint, incoming, outgoing),
  );
  return listening(server, (port) =>
    work({ ...store.env, ...store.envAt(`https://${host}:${port}`), NODE_EXTRA_CA_CERTS: pem }),
  );
}

export async function listening(server: Server, work: (port: number) => Promise<unknown>): Promise<void> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  try {
    await work((server.address() as AddressInfo).port);
  } finally {
    server.close().closeAllConnections();
  }
}

function forward(origin: string, incoming: IncomingMessage, outgoing: ServerResponse, fault?: 'cut' | 'stall'): void {
  const { method, headers, url } = incoming;
  const forwarded = request(origin, { method, headers, path: url }, (answer) => {
    outgoing.writeHead(answer.statusCode ?? 502, answer.headers);
    if (!fault) return void answer.pipe(outgoing);
    void buffer(answer).then((body) =>
      outgoing.write(body.subarray(0, body.length / 2), () => fault === 'cut' && outgoing.destroy()),
    );
  });
  incoming.pipe(forwarded);
}
