import { SCHEMA_RULES, type Question } from '#model';
import type { TracedObservation } from './blame.js';
import type { Lineage } from './lineage.js';
import { changedAbove, dataChanged, isOpaque } from './node-change.js';
import type { NodeComparison } from './node-diff.js';

type Node = NodeComparison;

/** Besides the edits. One fault shows in many nodes, and the first few say enough. */
const MOST_ASKED = 6;

/** What a join does when it stops matching, or matches twice. */
const JOIN_RULES = ['rowCount', 'rowsRemoved', 'repeatedKeys', 'nullRate', 'testFailed'];

/** Every edit is replayed. So are the nodes whose findings have no one clear source, and the joins that lost or gained rows. */
export function questionsOf(
  lineage: Lineage<Node>,
  traced: readonly TracedObservation[],
  inDoubt: ReadonlySet<Node>,
): Map<string, Question> {
  const canReplay = (node: Node): boolean => node.hasSql && node.status.after === 'success';
  const joins = (node: Node): boolean => lineage.inputsOf(node).length > 1;
  const nodesWith = (test: (rule: string, source: string) => boolean): Set<string> =>
    new Set(traced.filter(({ rule, source }) => test(rule, source)).map(({ node }) => node));
  const inData = nodesWith((rule) => ![...SCHEMA_RULES, 'duration', 'freshness', 'logicChanged'].includes(rule));
  const repeating = nodesWith((rule) => rule === 'repeatedKeys');
  const inRows = nodesWith((rule, source) => JOIN_RULES.includes(rule) || repeating.has(source));
  const doubted = [...inDoubt]
    .filter((node) => inData.has(node.name) && canReplay(node))
    .slice(0, MOST_ASKED)
    .flatMap((node) => [node, ...changedAbove(lineage, node).filter(joins)]);
  const joined = lineage.nodes.filter((node) => inRows.has(node.name) && joins(node));
  const asked = [...new Set([...doubted, ...joined])]
    .filter((node) => canReplay(node) && lineage.inputsOf(node).length > 0)
    .slice(0, MOST_ASKED);
  const isEdited = (node: Node): boolean => node.logic.length > 0 && canReplay(node);
  const changedInputs = (node: Node): string[] =>
    lineage.inputsOf(node).flatMap((input) => (dataChanged(input) || isOpaque(input) ? input.name : []));
  const questions = [...new Set([...lineage.nodes.filter(isEdited), ...asked])].map((node): [string, Question] => [
    node.name,
    {
      edit: isEdited(node),
      joins: joins(node) && asked.includes(node),
      inputs: doubted.includes(node) && asked.includes(node) ? changedInputs(node) : [],
    },
  ]);
  return new Map(questions.filter(([, { edit, joins: hasJoins, inputs }]) => edit || hasJoins || inputs.length > 0));
}
