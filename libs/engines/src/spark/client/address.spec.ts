import { parseAddress, sparkUrl } from './address.js';

test.each([
  ['sc://spark', { target: 'spark:15002', useTls: false, headers: {} }],
  ['sc://[::1]:443/;use_ssl=TRUE;', { target: '[::1]:443', useTls: true }],
  ['sc://spark:1/;token=a%3Bb==', { useTls: true, headers: { authorization: 'Bearer a;b==' }, secrets: ['a;b=='] }],
  ['sc://spark/;token=t;use_ssl=false', { useTls: false }],
  ['sc://spark/;user_id=ann;X-Cluster=7', { userId: 'ann', headers: { 'x-cluster': '7' } }],
])('reads %s', (url, address) => {
  expect(parseAddress(url)).toMatchObject(address);
});

test.each([
  'https://spark/;token=hush',
  'sc://spark;token=hush',
  'sc://ann:hush@spark',
  'sc://spark:70000/;token=hush',
  'sc://spark/;token=hush%',
  'sc://spark/;key-bin=hush',
  'sc://spark/;token=hush%0A',
  'sc://spark/;token=hush;use_ssl=yes',
])('refuses %s without repeating it', (url) => {
  expect(() => parseAddress(url)).toThrow(
    expect.objectContaining({ code: 'invalid_spark_url', message: expect.not.stringContaining('hush') }),
  );
});

test('names the variable that is missing', () => {
  expect(() => sparkUrl({})).toThrow('DRIFTLINE_SPARK_URL is not set');
});
