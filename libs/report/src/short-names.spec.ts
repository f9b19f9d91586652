import { withShortNames } from './short-names.js';

test.each([
  ['a model and a source', ['model.p.a', 'source.p.raw.a'], 'source.p.raw.a: x in model.p.a.', 'raw.a: x in a.'],
  ['two that would be alike', ['model.p.a', 'model.q.a'], 'model.p.a and model.q.a', 'model.p.a and model.q.a'],
  ['words that are no node of the run', ['model.p.a'], 'model.p.ab, fx/model.p.a', 'model.p.ab, fx/model.p.a'],
  ['names that are not from dbt', ['lake.raw.a'], 'in lake.raw.a', 'in lake.raw.a'],
])('withShortNames: %s', (_, names, text, shortened) => {
  const nodes = names.map((name) => ({ name }));
  expect(withShortNames(text, nodes)).toBe(shortened);
});
