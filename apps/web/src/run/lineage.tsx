import { useMemo, useState, type ReactNode } from 'react';
import { counted, formatNumber, type NodeDiff } from '#model';
import { DataTable } from '../parts/data-table.js';
import { Card } from '../parts/section.js';
import { Empty } from '../parts/states.js';
import { LINEAGE_ID } from './column-link.js';
import type { ColumnPath } from './column-path.js';
import { LineageGraph } from './lineage-graph.js';
import { KindBadge, kindOf, notesOn, urgencyOf } from './node-kind.js';
import { PathNote } from './path-note.js';

interface LineageProps {
  nodes: NodeDiff[];
  chosen: string | undefined;
  /** Of the chosen column. */
  path: ColumnPath | undefined;
  hrefOf: (node: string) => string;
}

/** Past this many nodes, the graph opens on those that changed. */
const MANY = 30;

/** A run's nodes as a graph, or as a list that can be searched and sorted. */
export function Lineage({ nodes, chosen, path, hrefOf }: LineageProps): ReactNode {
  const [isList, setIsList] = useState(false);
  const [search, setSearch] = useState('');
  const [isWhole, setIsWhole] = useState(false);
  const affected = useMemo(() => affectedAmong(nodes, path, chosen), [nodes, path, chosen]);
  const canNarrow = nodes.length > MANY && affected.length > 0 && affected.length < nodes.length;
  const drawn = canNarrow && !isWhole ? affected : nodes;
  const showsList = isList || search !== '';
  const tools = (
    <>
      {nodes.length > 8 && (
        <input
          type="search"
          aria-label="Find a node"
          placeholder="Find a node"
          value={search}
          onChange={({ target }) => setSearch(target.value)}
        />
      )}
      <div className="segments" role="group" aria-label="Show the nodes as">
        <button aria-pressed={!showsList} onClick={() => [setIsList(false), setSearch('')]}>
          Graph
        </button>
        <button aria-pressed={showsList} onClick={() => setIsList(true)}>
          List
        </button>
      </div>
    </>
  );
  return (
    <Card title="Lineage" aside={tools} id={LINEAGE_ID}>
      <div aria-live="polite" className="path-note">
        {path && <PathNote path={path} />}
      </div>
      {showsList ? (
        <NodeList key={search} nodes={nodes} search={search} hrefOf={hrefOf} />
      ) : (
        <LineageGraph
          key={JSON.stringify([drawn.length, path?.start])}
          nodes={drawn}
          chosen={chosen}
          path={path}
          hrefOf={hrefOf}
        />
      )}
      {canNarrow && !showsList && (
        <p className="row muted">
          {isWhole
            ? `All ${counted(nodes.length, 'node')}.`
            : `${formatNumber(drawn.length)} of ${counted(nodes.length, 'node')}: those that need a look, and those beside the chosen one.`}
          <button onClick={() => setIsWhole(!isWhole)}>
            {isWhole ? 'Show only those that need a look' : 'Show all nodes'}
          </button>
        </p>
      )}
    </Card>
  );
}

function affectedAmong(nodes: NodeDiff[], path: ColumnPath | undefined, chosen = ''): NodeDiff[] {
  const near = new Set([
    chosen,
    ...(path?.columns.keys() ?? []),
    ...(nodes.find(({ name }) => name === chosen)?.dependsOn ?? []),
  ]);
  return nodes.filter(
    (node) =>
      near.has(node.name) || node.dependsOn.includes(chosen) || !['routine', 'unchanged'].includes(kindOf(node)),
  );
}

function NodeList({ nodes, search, hrefOf }: Omit<LineageProps, 'chosen' | 'path'> & { search: string }): ReactNode {
  const found = nodes
    .filter(({ name }) => name.toLowerCase().includes(search.trim().toLowerCase()))
    .sort((a, b) => urgencyOf(a) - urgencyOf(b));
  if (found.length === 0) return <Empty title="No node has such a name">Try a shorter part of it.</Empty>;
  return (
    <DataTable
      label="Nodes"
      items={found}
      pageSize={12}
      stacks
      columns={[
        { title: 'Node', cell: ({ name }) => <a href={hrefOf(name)}>{name}</a>, sortBy: ({ name }) => name },
        { title: 'Change', cell: (node) => <KindBadge node={node} />, sortBy: urgencyOf },
        { title: 'What happened', kind: 'wide', cell: (node) => notesOn(node).join(', ') },
      ]}
    />
  );
}
