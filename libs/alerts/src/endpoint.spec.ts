import { join } from 'node:path';
import { loadConfig } from '#config';
import { tempFolder } from '../../../test/support/folders.js';
import { endpointOf } from './endpoint.js';
import { routesOf } from './routes.js';

test.each([
  ['[{channel: slack, url: "${EMPTY}"}]', ':1:27: alerts[0].url needs the environment variable EMPTY'],
  ['[{channel: slack, url: "hooks.example/${KEY}"}]', 'alerts[0].url must be a URL that begins with https://'],
  ['[{channel: slack, url: "ftp://a.example/hunter2"}]', 'alerts[0].url must be a URL that begins with https://'],
  ['[{channel: webhook, url: "http://a.example", secret: "${KEY}!"}]', 'alerts[0].secret must be whsec_'],
  ['[{channel: slack, url: "http://a.example", secret: hunter2}]', 'alerts[0].secret is no setting of the channel'],
  ['[{channel: slack, url: "http://a.example", headers: {A: "${KEY}\\nb"}}]', 'alerts[0].headers.A must be an HTTP'],
  ['[{channel: slack, url: "http://a.example", headers: "A: hunter2"}]', 'alerts[0].headers must be names with'],
  ['["https://a.example/hunter2"]', 'alerts[0] must be names with their settings'],
  ['[{channel: pager, url: x}]', 'alerts[0].channel must be one of: webhook, slack, alertmanager, email, teams.'],
  ['[{channel: teams, url: "http://a.example", to: a@a.example}]', 'alerts[0].to is no setting of the channel'],
  ['[{channel: email, url: "https://me:hunter2@a.example"}]', 'alerts[0].url must be smtp://HOST:PORT'],
  ['[{channel: email, url: "smtp://me:25/hunter2@a.example"}]', 'alerts[0].url must be smtp://HOST:PORT'],
  ['[{channel: email, url: "smtp://me:hunter2@a.example?ignoreTLS=true"}]', 'alerts[0].url must be smtp://HOST:PORT'],
  ['[{channel: email, url: "smtp://a.example", to: a@a.example}]', 'alerts[0].from must be one address'],
  ['[{channel: email, url: "smtp://a.example", from: a@a.example}]', 'alerts[0].to must be one address'],
  ['[{channel: email, url: "smtp://a.example", from: "A\\nBcc: b <a@a.example>"}]', 'alerts[0].from must be one'],
  [
    '[{channel: email, url: "smtp://a.example", from: a@a.example, to: "a@a.example, B <b@a.example>"}]',
    'Write several as a list',
  ],
  ['[{channel: slack, url: x, rule: rowcount}]', 'alerts[0].rule must be among: rowCount, '],
])('alerts: %s is refused without quoting a secret', async (alerts, message) => {
  const error = await loadConfig(join(tempFolder({ 'd.yaml': `alerts: ${alerts}` }), 'd.yaml'))
    .then((config) => endpointOf(config, routesOf(config)[0]!, { KEY: 'hunter2', EMPTY: '' }))
    .catch((thrown) => thrown);
  expect(error).toMatchObject({ code: 'invalid_config', message: expect.stringContaining(message) });
  expect(error.message).not.toContain('hunter2');
  expect(error.cause).toBeUndefined();
});
