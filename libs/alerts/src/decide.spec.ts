import { kindOf } from '#model';
import { messagesDue, type Situation } from './decide.js';

const at = (hour: number) => new Date(Date.UTC(2026, 0, 1, hour)).toISOString();
const finding = (fields: object = {}): any => {
  const own = { severity: 'fail', node: 'revenue', rule: 'columnMean', incidentId: 'i', ...fields };
  const scope = { pipeline: 'shop', environment: 'prod', resolvedAt: null };
  return { ...scope, ...own, finding: { ...own, column: 'price', source: 'orders' } };
};
const silenced = (matchers: object, until = at(20)): any => {
  const none = { pipeline: null, environment: null, node: null, rule: null, column: null, incidentId: null };
  return { silences: [{ ...none, ...matchers, until }] };
};
const routed = (filter: object): any => ({ filters: [{ minSeverity: 'warn', ...filter }] });
const told = (...messages: string[]): any => ({
  planned: messages.map((message) => {
    const [kind, severity] = message.split(' ');
    return { alert: { type: `driftline.incident.${kind}`, severity }, told: { [kindOf(finding().finding)]: severity } };
  }),
});
const resolved = (hour: number): any => ({
  incident: { owner: 'ana', resolvedAt: at(hour) },
  findings: [finding({ resolvedAt: at(hour) })],
});
const warning = { findings: [finding({ severity: 'warn' })] };

test.each<[string, Partial<Situation>, string[]]>([
  ['a new incident', {}, ['opened fail']],
  ['one that stands', told('opened fail'), []],
  ['warn becomes fail', told('opened warn'), ['escalated fail']],
  ['fail becomes warn', { ...told('opened fail'), ...warning }, []],
  ['fail for the second time', told('opened warn', 'escalated fail'), []],
  ['another kind of failure', { ...told('opened fail'), findings: [finding({ rule: 'nullRate' })] }, ['updated fail']],
  [
    'a milder kind',
    { ...told('opened fail'), findings: [finding({ rule: 'columnAdded', severity: 'warn' })] },
    ['updated fail'],
  ],
  ['another segment', { ...told('opened fail'), findings: [finding({ id: 'b', segment: { shop: 2 } })] }, []],
  ['below minSeverity', { ...routed({ minSeverity: 'fail' }), ...warning }, []],
  ['every filter matches', routed({ pipeline: ['shop'], environment: ['prod'], owner: ['ana'] }), ['opened fail']],
  ['another pipeline', routed({ pipeline: ['ads'] }), []],
  ['another environment', routed({ environment: ['dev'] }), []],
  ['another rule', routed({ rule: ['rowCount'] }), []],
  ['another owner', routed({ owner: ['bo'] }), []],
  ['its node is silenced', silenced({ node: 'revenue' }), []],
  ['its source is silenced', silenced({ node: 'orders' }), []],
  ['its id is silenced', silenced({ incidentId: 'i' }), []],
  ['a silence that matches in part', silenced({ pipeline: 'shop', column: 'qty' }), ['opened fail']],
  ['a silence that has ended', silenced({ column: 'price' }, at(12)), ['opened fail']],
  ['a silenced escalation', { ...told('opened warn'), ...silenced({ rule: 'columnMean' }) }, []],
  [
    'only its failure is silenced',
    { findings: [finding(), finding({ severity: 'warn', rule: 'rowCount' })], ...silenced({ rule: 'columnMean' }) },
    ['opened warn'],
  ],
  ['resolved after it was told', { ...resolved(1), ...told('opened warn') }, ['resolved warn']],
  ['grew worse and went unseen', { ...resolved(9), ...told('opened warn') }, ['escalated fail', 'resolved fail']],
  ['told, silenced, resolved', { ...resolved(9), ...told('opened fail'), ...silenced({}) }, ['resolved fail']],
  ['all has been said', { ...resolved(9), ...told('opened fail', 'resolved fail') }, []],
  ['came and went unseen', resolved(9), ['opened fail', 'resolved fail']],
  ['came and went before the route', resolved(1), []],
  ['came and went in a silence', { ...resolved(9), ...silenced({ node: 'orders' }, at(10)) }, []],
])('%s', (_, changes, expected) => {
  const situation = {
    incident: { owner: 'ana', resolvedAt: null },
    findings: [finding()],
    silences: [],
    planned: [],
    newsSince: at(5),
    ...routed({}),
    ...changes,
  };
  expect(messagesDue(situation, new Date(at(12))).map(({ kind, severity }) => `${kind} ${severity}`)).toEqual(expected);
});
