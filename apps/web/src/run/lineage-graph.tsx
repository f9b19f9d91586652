import { Controls, Handle, MarkerType, MiniMap, Panel, Position, ReactFlow, useReactFlow } from '@xyflow/react';
import type { Edge, Node, NodeProps } from '@xyflow/react';
import '@xyflow/react/dist/style.css';
import { useMemo, type ReactNode } from 'react';
import type { NodeDiff } from '#model';
import type { ColumnPath } from './column-path.js';
import { BOX, layOut } from './lineage-layout.js';
import { KindBadge, kindOf, notesOn } from './node-kind.js';

interface GraphProps {
  nodes: NodeDiff[];
  chosen: string | undefined;
  path: ColumnPath | undefined;
  hrefOf: (node: string) => string;
}

/** `lit` is set while a column is chosen: the node's columns on its path. */
type Box = Node<{ node: NodeDiff; href: string; isChosen: boolean; isTabbed: boolean; lit: string[] | undefined }>;

/** More than this would be too small to read all at once, and too many stops for the Tab key. The list has them all. */
const FEW = 30;
/** More would hide each other, so then only those of the fault and of the chosen node are drawn. */
const MOST_EDGES = 150;
const LEAST_READABLE_ZOOM = 0.7;
const NODE_TYPES = { box: NodeBox };

export function LineageGraph({ nodes, chosen, path, hrefOf }: GraphProps): ReactNode {
  const { placed, edges, height } = useMemo(() => layOut(nodes), [nodes]);
  const isFew = nodes.length <= FEW;
  const boxes = placed.map(({ id, node, position }): Box => ({
    id,
    type: 'box',
    position,
    ...BOX,
    data: {
      node,
      href: hrefOf(node.name),
      isChosen: node.name === chosen,
      isTabbed: isFew,
      lit: path && (path.columns.get(node.name) ?? []),
    },
  }));
  const arrows = useMemo(
    () =>
      edges.flatMap(([input, reader]): Edge | [] => {
        const carries = path
          ? (path.inputs.get(reader.node.name)?.has(input.node.name) ?? false)
          : ['source', 'impacted'].includes(kindOf(input.node)) && kindOf(reader.node) === 'impacted';
        const isOwn = [input, reader].some(({ node }) => node.name === chosen);
        if (edges.length > MOST_EDGES && !carries && !isOwn) return [];
        const color = carries ? (path ? 'var(--accent)' : 'var(--warn-line)') : 'var(--strong-line)';
        return {
          id: `${input.id}-${reader.id}`,
          source: input.id,
          target: reader.id,
          ariaLabel: `${input.node.name} feeds ${reader.node.name}`,
          className: path && (carries ? 'is-lit' : 'is-unlit'),
          style: { stroke: color, strokeWidth: carries ? 3 : 1.25 },
          markerEnd: { type: MarkerType.ArrowClosed, color, markerUnits: 'userSpaceOnUse', width: 22, height: 22 },
        };
      }),
    [edges, chosen, path],
  );
  const width = Math.max(...placed.map(({ position }) => position.x + BOX.width));
  const fits = isFew && width * LEAST_READABLE_ZOOM < Math.min(innerWidth, 1200) && height * LEAST_READABLE_ZOOM < 480;
  const inView = boxes.filter(({ data }) => (data.lit ? data.lit.length > 0 : data.isChosen));
  return (
    <div className="graph" style={{ height: Math.min(520, Math.max(190, height + 64)) }}>
      <ReactFlow
        nodes={boxes}
        edges={arrows}
        nodeTypes={NODE_TYPES}
        fitView
        fitViewOptions={fits ? { maxZoom: 1 } : { maxZoom: 0.8, nodes: inView }}
        minZoom={0.03}
        onlyRenderVisibleElements={!isFew}
        nodesDraggable={false}
        nodesConnectable={false}
        nodesFocusable={false}
        edgesFocusable={false}
        elementsSelectable={false}
        zoomOnScroll={false}
        preventScrolling={false}
      >
        {edges.length > MOST_EDGES && <Panel position="top-right">Choose a node to see its edges.</Panel>}
        <Controls orientation="horizontal" showInteractive={false} />
        {!isFew && (
          <MiniMap
            style={{ width: 96, height: 300 }}
            pannable
            zoomable
            nodeClassName={(box: Box) => `is-${kindOf(box.data.node)}`}
          />
        )}
      </ReactFlow>
    </div>
  );
}

function NodeBox({ id, data: { node, href, isChosen, isTabbed, lit } }: NodeProps<Box>): ReactNode {
  const flow = useReactFlow();
  const bringIntoView = (link: HTMLElement): void => {
    if (link.matches(':focus-visible')) void flow.fitView({ nodes: [{ id }], maxZoom: flow.getZoom() });
  };
  return (
    <>
      <Handle type="target" position={Position.Left} isConnectable={false} />
      {/* React Flow takes any element of the class "source" for a handle. */}
      <a
        className={`box is-${kindOf(node)} ${lit ? (lit.length > 0 ? 'is-lit' : 'is-unlit') : ''}`}
        href={href}
        title={node.name}
        draggable={false}
        aria-current={isChosen}
        tabIndex={isTabbed ? 0 : -1}
        onFocus={({ currentTarget }) => bringIntoView(currentTarget)}
      >
        <strong>{node.name}</strong>
        {lit && lit.length > 0 && <code title={lit.join(', ')}>{lit.join(', ')}</code>}
        <span>
          <KindBadge node={node} />
          <small>{notesOn(node)[0]}</small>
        </span>
      </a>
      <Handle type="source" position={Position.Right} isConnectable={false} />
    </>
  );
}
