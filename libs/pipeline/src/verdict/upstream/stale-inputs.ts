import type { Config } from '#config';
import { groupBy, nodeLabel, type Observation } from '#model';
import { judgeStaleInput } from '#rules';
import type { InputFault } from './faults.js';
import { levelsOf } from '../../intake/node-settings.js';

/** One finding for each node that read an input which its pipeline failed to rebuild, with the fault behind it. */
export function staleFindings(config: Config, stale: readonly InputFault[]): [Observation, InputFault][] {
  return [...groupBy(stale, ({ link }) => link.reader)].flatMap(([reader, faults]) => {
    const reasons = [...groupBy(faults, ({ link }) => link).values()].map(([first]) => reasonOf(first));
    const found = judgeStaleInput(reader.name, reasons.join('; '), levelsOf(config, reader));
    return found.map((observation): [Observation, InputFault] => [observation, faults[0]]);
  });
}

function reasonOf({ link: { writer, isSameTable }, finding }: InputFault): string {
  const input = nodeLabel(writer.pipeline, writer.name);
  const failed = `${finding.rule === 'testFailed' ? 'a test of ' : ''}${nodeLabel(writer.pipeline, finding.node)}`;
  if (!isSameTable) return `its input ${input} is stale, as ${failed === input ? 'that' : failed} failed`;
  if (failed === input) return `the table is stale, as ${input} failed to rebuild it`;
  return `the table is stale, as ${failed} failed and ${input} did not rebuild it`;
}
