import type { ReactNode } from 'react';
import { formatDuration, listed, type Finding, type NodeDiff, type ProfilePair } from '#model';
import { capitalized, editClues, keyFact } from '#report';
import { Distributions } from '../table/distributions.js';
import { TableView } from '../table/table-view.js';
import { Clues } from './clues.js';
import { ColumnLink } from './column-link.js';
import { columnsOf } from './column-path.js';
import { LogicDiff } from './logic-diff.js';
import { KindBadge } from './node-kind.js';

interface NodeDetailProps {
  node: NodeDiff;
  findings: Finding[];
  profiles?: ProfilePair;
  links?: ReactNode;
  /** In place of the sample rows. */
  rows?: ReactNode;
}

/** All the evidence on one node. */
export function NodeDetail({ node, findings, profiles, links, rows }: NodeDetailProps): ReactNode {
  const { name, table } = node;
  const logic = node.logic.map((change) => <LogicDiff key={change.kind} change={change} />);
  const suspects = [
    ...findings.flatMap((finding) => (finding.node === name ? (finding.column ?? []) : [])),
    ...Object.keys(table?.rows?.changedByColumn ?? {}),
    ...(table?.explanations.flatMap(({ where }) => where?.column ?? []) ?? []),
  ];
  const distributions = profiles && <Distributions profiles={profiles} suspects={suspects} />;
  return (
    <>
      <div>
        <div className="spread">
          <div className="row">
            <h2>{name}</h2>
            <KindBadge node={node} />
          </div>
          <div className="row">{links}</div>
        </div>
        <p className="muted facts">{factsOf(node).join(' ')}</p>
      </div>
      <Columns node={node} />
      <Clues clues={editClues(node)} />
      {table ? <TableView diff={table} logic={logic} distributions={distributions} rows={rows} /> : logic}
    </>
  );
}

/** More would be too many stops for the Tab key, so they are folded. */
const FEW_COLUMNS = 12;

function Columns({ node }: { node: NodeDiff }): ReactNode {
  const columns = columnsOf(node) ?? [];
  if (columns.length === 0) return null;
  return (
    <details open={columns.length <= FEW_COLUMNS}>
      <summary>Follow a column through the lineage</summary>
      <p className="columns">
        {columns.map((column) => (
          <ColumnLink key={column} node={node.name} column={column} />
        ))}
      </p>
    </details>
  );
}

function factsOf(node: NodeDiff): string[] {
  const { change, routine, impactedBy, owner, status, durationMs, table, baseline, key, renamedFrom } = node;
  const stories = {
    source: 'The change begins here.',
    impacted: `Its change comes from ${listed(impactedBy) || 'a node above it'}.`,
    unchanged: 'Nothing changed.',
    added: baseline ? 'It is new in this run.' : 'No earlier run has it to compare with.',
    removed: 'It is no longer in the pipeline.',
    skipped: 'It did not run.',
    unknown: 'Whether its output changed cannot be seen.',
  };
  const times = [durationMs.before, durationMs.after].flatMap((ms) => (ms === null ? [] : formatDuration(ms)));
  return [
    routine ? 'It changed within the rules.' : stories[change],
    node.writtenBy !== undefined && `Its table is written by ${node.writtenBy}.`,
    renamedFrom !== undefined && `It was renamed from ${renamedFrom}.`,
    key !== undefined && key.columns.length > 0 && `${capitalized(keyFact(key))}.`,
    status.after === 'failed' && 'It failed.',
    status.after === 'success' && !table && 'It names no table.',
    table?.basis === 'profile' && 'Its rows are not kept, so its profiles were compared.',
    durationMs.after !== null && `It took ${times.join(' → ')}.`,
    owner !== null && `Owner: ${owner}.`,
  ].filter((fact) => fact !== false);
}
