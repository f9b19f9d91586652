import { overHttp, type HttpChannel } from './http.js';

/** Standard Webhooks: the id is the message's, while the timestamp and the signature are the attempt's. */
export const webhook: HttpChannel = overHttp({
  takes: ['headers', 'secret'],
  spacingMs: 0,
  request(alert, { url, sign }, now) {
    const body = JSON.stringify(alert);
    const headers = {
      'webhook-id': alert.id,
      'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
      ...(sign && { 'webhook-signature': sign(alert.id, now, body) }),
    };
    return { url, body, headers };
  },
});
