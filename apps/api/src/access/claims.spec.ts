import fc from 'fast-check';
import { personIn } from './claims.js';

const [email, ana] = ['boss@example.com', { preferred_username: 'ana' }];

test.each([
  ['a verified address', [{ ...ana, email, email_verified: true }], email],
  ['an address with no word on it', [ana, { email }], email],
  ['an unverified address', [{ ...ana, email, email_verified: false }], 'ana'],
  ['that flag as text', [{ ...ana, email, email_verified: 'false' }], 'ana'],
  [
    "another source's flag",
    [
      { ...ana, email_verified: true },
      { email, email_verified: false },
    ],
    'ana',
  ],
  ['a name that PostgreSQL cannot store', [{ preferred_username: 'a\0' }], undefined],
])('the name, given %s', (_, sources, name) => {
  expect(personIn(sources).name).toBe(name);
});

test.each([
  ['groups', [{ groups: 'a' }], ['a']],
  ['groups', [{ groups: [] }, { groups: ['a'] }], []],
  ['groups', [{ groups: null }, { groups: ['a', 1, ['b']] }], ['a']],
  ['https://example.com/groups', [{ 'https://example.com/groups': ['a'] }], ['a']],
  ['realm.roles', [{ realm: { name: 'staff' } }, { realm: { roles: ['a'] } }], ['a']],
])('the groups at %s in %j', (claim, sources, groups) => {
  expect(personIn(sources, claim).groups).toEqual(groups);
});

test('any claims give a name and groups that are texts of those claims, or none', () => {
  const key = fc.constantFrom('email', 'email_verified', 'preferred_username', 'groups', 'constructor', 'toString');
  const value = fc.oneof(fc.jsonValue({ maxDepth: 1 }), fc.array(fc.string()), fc.dictionary(key, fc.string()));
  const claim = fc.array(key, { minLength: 1, maxLength: 2 }).map((keys) => keys.join('.'));
  const property = fc.property(fc.array(fc.dictionary(key, value), { maxLength: 2 }), claim, (sources, at) => {
    const { name, groups = [] } = personIn(sources, at);
    for (const text of name === undefined ? groups : [name, ...groups]) {
      expect(typeof text).toBe('string');
      expect(JSON.stringify(sources)).toContain(JSON.stringify(text));
    }
  });
  fc.assert(property, { seed: 21, numRuns: 300 });
});
