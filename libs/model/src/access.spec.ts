import { AccessConfig, may, type Caller } from './access.js';

const caller: Caller = {
  name: 'ana',
  via: 'session',
  grants: [
    { role: 'write', pipelines: ['sales-*', 'ab*ba'] },
    { role: 'read', pipelines: ['*'] },
  ],
};

test.each([
  ['write', 'sales-eu', true],
  ['rows', 'sales-', true],
  ['write', 'Sales-eu', false],
  ['write', 'abba', true],
  ['write', 'aba', false],
  ['read', 'payroll', true],
  ['rows', 'payroll', false],
  ['admin', 'sales-eu', false],
  ['read', undefined, true],
  ['rows', undefined, false],
] as const)('may %s %s: %s', (role, pipeline, expected) => {
  expect(may(caller, role, pipeline)).toBe(expected);
});

test.each([
  [{ tokens: [{ name: 'a', token: 'in-the-file', role: 'admin' }] }, 'must be a variable'],
  [{ groups: [{ name: 'a', role: 'write' }] }, 'must have "pipelines" or "owners"'],
  [{ groups: [{ name: 'a', role: 'admin', pipelines: 'sales-*' }] }, 'covers every pipeline'],
  [{ groups: [{ name: 'a', role: 'write', pipelines: '*', roots: 'lake' }] }, 'has "roots"'],
  [{ oidc: { issuer: 'http://localhost.example.com', clientId: 'a' } }, 'must use https'],
])('%j is refused', (given, message) => {
  expect(AccessConfig.safeParse(given).error?.issues[0]?.message).toContain(message);
});
