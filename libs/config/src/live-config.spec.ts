import { mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempFolder } from '../../../test/support/folders.js';
import { LiveConfig } from './index.js';

const pipeline = (name: string) => `pipelines: { ${name}: }\n`;
const namesIn = (live: LiveConfig) => Object.keys(live.current.pipelines);

async function open() {
  const folder = tempFolder({ 'driftline.yaml': 'include: teams/*.yaml', 'teams/a.yaml': pipeline('a') });
  const at = (path: string) => join(folder, path);
  return { at, live: await LiveConfig.open(at('driftline.yaml')) };
}

/** A change is seen at the second look, and once only. */
async function settle(live: LiveConfig) {
  expect([await live.hasSettledChange(), await live.hasSettledChange()]).toEqual([false, true]);
  const outcome = await live.reload();
  expect([await live.hasSettledChange(), await live.hasSettledChange()]).toEqual([false, false]);
  return outcome;
}

test('follows files that appear, are replaced by a rename, and vanish', async () => {
  const { at, live } = await open();
  const first = live.current;
  writeFileSync(at('teams/b.yaml'), pipeline('b'));
  expect([await settle(live), namesIn(live)]).toEqual(['taken', ['a', 'b']]);
  writeFileSync(at('teams/.b.swp'), pipeline('c'));
  renameSync(at('teams/.b.swp'), at('teams/b.yaml'));
  expect([await settle(live), namesIn(live)]).toEqual(['taken', ['a', 'c']]);
  for (const name of ['a', 'b']) rmSync(at(`teams/${name}.yaml`));
  expect([await settle(live), namesIn(live)]).toEqual(['taken', []]);
  expect(Object.keys(first.pipelines)).toEqual(['a']);
});

test("follows a ConfigMap's swap of links", async () => {
  const folder = tempFolder();
  const publish = (version: string, teams: string[]) => {
    mkdirSync(join(folder, version));
    writeFileSync(join(folder, version, 'driftline.yaml'), 'include: team-*.yaml');
    for (const team of teams)
      writeFileSync(join(folder, version, `team-${team}.yaml`), pipeline(team + version.at(-1)));
    symlinkSync(version, join(folder, '..data_tmp'));
    renameSync(join(folder, '..data_tmp'), join(folder, '..data'));
  };
  const link = (name: string) => symlinkSync(`..data/${name}`, join(folder, name));
  publish('..1', []);
  link('driftline.yaml');
  const live = await LiveConfig.open(join(folder, 'driftline.yaml'));
  publish('..2', ['a']);
  link('team-a.yaml');
  expect([await settle(live), namesIn(live)]).toEqual(['taken', ['a2']]);
  publish('..3', ['a']);
  expect([await settle(live), namesIn(live)]).toEqual(['taken', ['a3']]);
});

test('waits while a file is still being written', async () => {
  const { at, live } = await open();
  for (const name of ['b', 'bb', 'bbb']) {
    writeFileSync(at('teams/a.yaml'), pipeline(name));
    expect(await live.hasSettledChange()).toBe(false);
  }
  live.check(() => writeFileSync(at('teams/a.yaml'), pipeline('late')));
  expect([await live.reload(), namesIn(live), live.refusal]).toEqual(['moving', ['a'], null]);
});

test.each([
  ['cut short', 'pipelines: { b: { nodes', 'a.yaml:1:'],
  ['emptied', '', 'a.yaml has been emptied'],
  ['with a secret in the wrong place', 'pipelines: { b: { nodes: hunter2 } }', 'pipelines.b.nodes must be names'],
  ['with a URL for a name', 'pipelines: { b: { "postgres://u:hunter2@h/d": 1 } }', 'has no setting "a URL"'],
])('refuses a file that is %s, until it is mended', async (_, text, expected) => {
  const { at, live } = await open();
  const { loadedAt } = live;
  writeFileSync(at('teams/a.yaml'), text);
  expect([await settle(live), namesIn(live), live.loadedAt]).toEqual(['refused', ['a'], loadedAt]);
  expect(live.refusal?.message).toContain(expected);
  expect(live.refusal?.message).not.toContain('hunter2');
  writeFileSync(at('teams/a.yaml'), pipeline('mended'));
  expect([await settle(live), namesIn(live), live.refusal]).toEqual(['taken', ['mended'], null]);
});

test('keeps the config when its main file vanishes, or a check refuses, and tells no listener', async () => {
  const { at, live } = await open();
  const heard: unknown[] = [];
  live.onChange((config) => heard.push(config));
  renameSync(at('driftline.yaml'), at('away'));
  expect([await settle(live), live.refusal?.message]).toEqual(['refused', expect.stringContaining('no such file')]);
  renameSync(at('away'), at('driftline.yaml'));
  live.check(() => Promise.reject(new Error('No.')));
  expect([await live.reload(), live.refusal?.message, heard]).toEqual(['refused', 'No.', []]);
});
