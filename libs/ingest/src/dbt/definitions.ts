import { inputsOf, isEphemeral, rawCodeOf, type Manifest, type Resource } from './artefacts.js';
import { projectMacrosOf } from './jinja-inputs.js';
import { readArtefacts } from './read-artefacts.js';

/** What a manifest says of a node, whether or not dbt compiled it. */
export interface Definition {
  file?: string;
  /** Of a seed's file. */
  checksum?: string;
  /** The code of each macro that it calls, by the macro's id. */
  macros: Map<string, string>;
  /** Its query, where its Jinja is only `ref`, `source` and `config`. Each line keeps its number. */
  query?: string;
  usesVariables: boolean;
  /** Whether it can compile differently for two targets. */
  readsTarget: boolean;
}

/** By node. Empty if `path` holds no artefacts of dbt. */
export async function readDbtDefinitions(path: string): Promise<Map<string, Definition>> {
  const { manifest } = (await readArtefacts(path)) ?? {};
  if (!manifest) return new Map();
  return new Map(Object.values(manifest.nodes).map((node) => [node.unique_id, definitionOf(node, manifest)]));
}

function definitionOf(node: Resource, manifest: Manifest): Definition {
  const macros = projectMacrosOf(node, manifest);
  const templates = [rawCodeOf(node), ...macros.map(({ code }) => code)].join('\n');
  const jinja = templates.match(/\{[{%][^]*?[%}]\}/g)?.join('\n') ?? '';
  return {
    file: node.original_file_path ?? undefined,
    checksum: node.resource_type === 'seed' ? (node.checksum?.checksum ?? undefined) : undefined,
    macros: new Map(macros.map(({ id, code }) => [id, code.replaceAll(/\s+/g, ' ')])),
    query: node.resource_type === 'model' && node.language !== 'python' ? plainQuery(node, manifest) : undefined,
    usesVariables: /\bvar\s*\(/.test(jinja),
    readsTarget: /\btarget\s*[.[]|\benv_var\s*\(/.test(jinja),
  };
}

const SILENT = /\{#[^]*?#\}|\{\{-?\s*config\s*\([^]*?\)\s*-?\}\}/g;
const INPUT = /\{\{-?\s*(ref|source)\s*\(([\s\w'",]*)\)\s*-?\}\}/g;

function plainQuery(node: Resource, { nodes, sources }: Manifest): string | undefined {
  const query = rawCodeOf(node)
    .replaceAll(SILENT, (text) => text.replaceAll(/[^\n]/g, ''))
    .replaceAll(INPUT, (call, kind: string, names: string) => {
      const ending = `.${names.match(/\w+/g)?.join('.')}`;
      const [input, other] = inputsOf(node)
        .filter((id) => id.endsWith(ending))
        .flatMap((id) => (kind === 'ref' ? nodes : sources)[id] ?? []);
      if (!input || other) return call;
      return isEphemeral(input) ? `"${input.unique_id}"` : (input.relation_name ?? call);
    });
  return /\{[{%]/.test(query) ? undefined : query;
}
