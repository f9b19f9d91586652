import { Graph, layout } from '@dagrejs/dagre';
import type { NodeDiff } from '#model';

export const BOX = { width: 196, height: 66 };

/** `id` is the node's place in the order given, as dagre keeps nodes in plain objects and one may be named "constructor". */
type Vertex = { id: string; node: NodeDiff };

export interface Layout {
  /** With the top left corner of each node's box. */
  placed: (Vertex & { position: { x: number; y: number } })[];
  edges: [input: Vertex, reader: Vertex][];
  height: number;
}

/** Past this, the search for the shortest edges takes seconds. */
const MANY = 100;

/** Inputs to the left of their readers. An edge to a node that is not given is left out. */
export function layOut(nodes: NodeDiff[]): Layout {
  const vertices = nodes.map((node, index) => ({ id: String(index), node }));
  const named = new Map(vertices.map((vertex) => [vertex.node.name, vertex]));
  const edges = vertices.flatMap((reader) =>
    [...new Set(reader.node.dependsOn)].flatMap((name): Layout['edges'] => {
      const input = named.get(name);
      return input && input !== reader ? [[input, reader]] : [];
    }),
  );
  const ranker = nodes.length > MANY ? 'tight-tree' : 'network-simplex';
  const graph = new Graph().setGraph({ rankdir: 'LR', ranker, nodesep: 18, ranksep: 56, edgesep: 4 });
  for (const { id } of vertices) graph.setNode(id, { ...BOX });
  for (const [input, reader] of edges) graph.setEdge(input.id, reader.id, {});
  layout(graph);
  const placed = vertices.map((vertex) => {
    const { x, y } = graph.node(vertex.id);
    return { ...vertex, position: { x: x - BOX.width / 2, y: y - BOX.height / 2 } };
  });
  return { placed, edges, height: graph.graph().height };
}
