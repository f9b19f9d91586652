// Stands before fake-gcs-server and checks credentials, as Google does. Everyone may read the bucket "public", and only
// the token "test-access-token" may do anything else. /token exchanges a workload's identity X for the token
// "X-access-token".
import { createServer, request } from 'node:http';
import { pipeline } from 'node:stream';
import { text } from 'node:stream/consumers';

const [port, innerPort] = process.argv.slice(2).map(Number);

createServer((incoming, outgoing) => {
  const { method, url, headers } = incoming;
  const answer = (status, body) =>
    outgoing.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  if (url === '/token') {
    return void text(incoming).then((form) => {
      const identity = new URLSearchParams(form).get('subject_token');
      if (identity === 'revoked') answer(400, { error: 'invalid_grant', error_description: form });
      else answer(200, { access_token: `${identity}-access-token`, token_type: 'Bearer', expires_in: 3600 });
    });
  }
  const isPublic = method === 'GET' && url.startsWith('/storage/v1/b/public/');
  if (!isPublic && headers.authorization !== 'Bearer test-access-token') {
    const [code, reason] = headers.authorization?.includes('stranger') ? [403, 'forbidden'] : [401, 'authError'];
    const error = { code, message: `Refused: ${headers.authorization}`, errors: [{ reason }] };
    return void incoming.resume().on('end', () => answer(code, { error }));
  }
  const forwarded = request({ host: '127.0.0.1', port: innerPort, method, path: url, headers }, (inner) =>
    pipeline(inner, outgoing.writeHead(inner.statusCode, inner.headers), () => {}),
  );
  incoming.pipe(forwarded.on('error', () => outgoing.destroy()));
}).listen(port, '127.0.0.1');
