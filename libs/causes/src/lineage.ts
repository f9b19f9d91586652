interface Linked {
  name: string;
  dependsOn: readonly string[];
}

/** The graph of a run's nodes. It may have cycles; an edge to a node that it lacks, or to itself, is dropped. */
export class Lineage<Node extends Linked> {
  private readonly inputs = new Map<Node, Node[]>();
  private readonly readers = new Map<Node, Node[]>();

  constructor(readonly nodes: readonly Node[]) {
    const byName = new Map(nodes.map((node) => [node.name, node]));
    for (const node of nodes) this.readers.set(node, []);
    for (const node of nodes) {
      const inputs = [...new Set(node.dependsOn)].flatMap((name) =>
        name === node.name ? [] : (byName.get(name) ?? []),
      );
      this.inputs.set(node, inputs);
      for (const input of inputs) this.readers.get(input)?.push(node);
    }
  }

  inputsOf(node: Node): readonly Node[] {
    return this.inputs.get(node) ?? [];
  }

  readersOf(node: Node): readonly Node[] {
    return this.readers.get(node) ?? [];
  }

  /** The nodes above `start`, nearest first, along the edges that `follows` allows. */
  above(start: Node, follows: (input: Node, reader: Node) => boolean = () => true): Node[] {
    return reach(start, (reader) => this.inputsOf(reader).filter((input) => follows(input, reader)));
  }

  /** The nodes below `start`, in the same way. */
  below(start: Node, follows: (input: Node, reader: Node) => boolean = () => true): Node[] {
    return reach(start, (input) => this.readersOf(input).filter((reader) => follows(input, reader)));
  }

  /** Inputs before their readers, and otherwise as given. A cycle is entered at the node given first. */
  inOrder(): Node[] {
    const waiting = new Map(this.nodes.map((node) => [node, this.inputsOf(node).length]));
    const ordered = new Set<Node>();
    const place = (first: Node): void => {
      const ready = [first];
      for (const node of ready) {
        if (ordered.has(node)) continue;
        ordered.add(node);
        for (const reader of this.readersOf(node)) {
          waiting.set(reader, waiting.get(reader)! - 1);
          if (waiting.get(reader) === 0 && passed.has(reader)) ready.push(reader);
        }
      }
    };
    const passed = new Set<Node>();
    for (const node of this.nodes) {
      passed.add(node);
      if (waiting.get(node) === 0) place(node);
    }
    while (ordered.size < this.nodes.length) place(this.cycleEntry(ordered));
    return [...ordered];
  }

  /** The first node that waits only for nodes which in turn wait for it. */
  private cycleEntry(ordered: ReadonlySet<Node>): Node {
    return this.nodes.find((node) => {
      if (ordered.has(node)) return false;
      const below = new Set(this.below(node));
      return this.above(node, (input) => !ordered.has(input)).every((input) => below.has(input));
    })!;
  }
}

function reach<Node>(start: Node, next: (node: Node) => Node[]): Node[] {
  const seen = new Set([start]);
  for (const node of seen) for (const neighbour of next(node)) seen.add(neighbour);
  return [...seen].slice(1);
}
