import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { tempFolder } from './folders.js';

const WRITER = `
import json, sys
import pyarrow as pa
from pyiceberg.catalog.rest import RestCatalog
catalog = RestCatalog("test", **json.loads(sys.argv[1]))
for line in sys.stdin:
    name, ids, location = json.loads(line)
    rows = pa.table({"id": pa.array(ids, pa.int64()), "price": [float(id) for id in ids]})
    for depth in range(1, len(name)):
        catalog.create_namespace_if_not_exists(tuple(name[:depth]))
    catalog.create_table_if_not_exists(tuple(name), rows.schema, location=location).append(rows)
    print("done", flush=True)
`;

/** Iceberg's test server, with pyiceberg to write through it. It hands out the keys of the S3 server. */
export async function startRestCatalog() {
  const folder = tempFolder();
  const s3 = {
    's3.endpoint': process.env.TEST_S3_URL!,
    's3.access-key-id': 'driftline',
    's3.secret-access-key': 'test-secret-key',
    's3.path-style-access': 'true',
    'client.region': 'us-east-1',
  };
  const properties = {
    ...s3,
    warehouse: `file://${folder}/warehouse`,
    uri: `jdbc:sqlite:${folder}/catalog.db`,
    'io-impl': 'org.apache.iceberg.io.ResolvingFileIO',
    'include-credentials': 'true',
  };
  const java = talkTo('java', [
    '-XX:TieredStopAtLevel=1',
    '-XX:+UseSerialGC',
    '-cp',
    `${process.env.TEST_ICEBERG_REST_JARS}/*`,
    join(import.meta.dirname, 'RestCatalogServer.java'),
    ...Object.entries(properties).map((pair) => pair.join('=')),
  ]);
  const url = (await java.line()).replace(/\/$/, '');
  const python = talkTo(process.env.TEST_PYICEBERG_PYTHON!, ['-c', WRITER, JSON.stringify({ ...s3, uri: url })]);
  return {
    url,
    warehouse: join(folder, 'warehouse'),
    /** Commits rows with these ids, to a table and schemas that are made if need be. */
    append: (name: string[], ids: number[], location?: string) => python.line(JSON.stringify([name, ids, location])),
    stop: () => Promise.all([python.stop(), java.stop()]),
  };
}

function talkTo(command: string, args: string[]) {
  const child = spawn(command, args, { env: { PATH: process.env.PATH, AWS_EC2_METADATA_DISABLED: 'true' } });
  const [errors, ended] = [text(child.stderr), once(child, 'exit')];
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  return {
    async line(request?: string): Promise<string> {
      if (request) child.stdin.write(`${request}\n`);
      const { done, value } = await lines.next();
      if (done) throw new Error(`${command} ended: ${await errors}`);
      return value;
    },
    stop: () => (child.stdin.end(), ended),
  };
}

export interface Asked {
  method: string;
  url: URL;
  headers: Record<string, any>;
  body: string;
}

/** With no `status` it is 200. A `body` that is no text is sent as JSON. */
export type Answer = { status?: number; body?: unknown; headers?: Record<string, string> };

/** A server on loopback that notes what it is asked. An answer of undefined is never sent. */
export async function answering(answer: (asked: Asked) => Answer | undefined | Promise<Answer>) {
  const asked: Asked[] = [];
  const server = createServer((request, response) => {
    void text(request).then(async (body) => {
      const one = { method: request.method!, url: new URL(request.url!, url), headers: request.headers, body };
      asked.push(one);
      const given = await answer(one);
      if (!given) return;
      response.writeHead(given.status ?? 200, given.headers);
      response.end(typeof given.body === 'string' ? given.body : JSON.stringify(given.body));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url: string = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { url, asked, close: () => (server.close(), server.closeAllConnections()) };
}

export const GATE = {
  token: 'gate-token-9f2',
  denied: 'gate-denied-9f2',
  expired: 'gate-expired-9f2',
  secret: 'gate-secret-9f2',
};

/** What the test server lacks: a prefix, tokens, OAuth, denial, pages of one item, and credentials only on request. */
export async function startGate(upstream: string) {
  const good = new Set([GATE.token, GATE.denied]);
  const refuse = (status: number, message: string) => ({ status, body: { error: { message, code: status } } });
  const gate = {
    /** Changes the `config` of a loaded table. */
    vend: (config: Record<string, string>): object => ({ config }),
    ...(await answering(async ({ url, headers, body }) => {
      if (url.pathname === '/api/v1/oauth/tokens') {
        if (new URLSearchParams(body).get('client_secret') !== GATE.secret) return refuse(401, 'Unknown client');
        const token = `gate-issued-${good.size}`;
        good.add(token);
        return { body: { access_token: token, token_type: 'bearer', expires_in: 3600 } };
      }
      const token = headers.authorization?.replace('Bearer ', '');
      if (!good.has(token)) return refuse(419, `The token ${token} is too old`);
      if (url.pathname === '/api/v1/config') {
        if (url.searchParams.get('warehouse') !== 'main') return refuse(404, 'No such warehouse');
        return { body: { defaults: { prefix: 'wrong' }, overrides: { prefix: 'catalogs/main' } } };
      }
      if (token === GATE.denied && url.pathname.endsWith('/orders')) return refuse(403, 'No TABLE_READ_DATA');
      const page = Number(url.searchParams.get('pageToken'));
      url.searchParams.delete('pageToken');
      const response = await fetch(upstream + url.pathname.replace('/api/v1/catalogs/main/', '/v1/') + url.search);
      const answer = await response.text();
      const { config, namespaces, identifiers, metadata } = JSON.parse(answer);
      if (metadata) {
        const isAsked = headers['x-iceberg-access-delegation'] === 'vended-credentials';
        const vended = isAsked ? gate.vend({ ...config, 's3.endpoint': process.env.TEST_S3_URL }) : {};
        // As text, so that no id is rounded on the way.
        const rest = answer.replace(/,"config":\{[^}]*\}/, '').slice(0, -1);
        return { body: `${rest},${JSON.stringify({ ...vended, labels: null }).slice(1)}` };
      }
      const all = namespaces ?? identifiers;
      if (!all) return { status: response.status, body: answer };
      const next = page < all.length ? String(page + 1) : null;
      return {
        body: { [namespaces ? 'namespaces' : 'identifiers']: all.slice(page, page + 1), 'next-page-token': next },
      };
    })),
  };
  return gate;
}
