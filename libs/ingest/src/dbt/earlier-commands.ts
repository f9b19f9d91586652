import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { inputsOf, isEphemeral, type Artefacts, type Resource } from './artefacts.js';
import type { Invocation } from './invocation-log.js';

const BUILT_BY: Record<string, string[]> = {
  build: ['model', 'seed', 'snapshot'],
  run: ['model'],
  seed: ['seed'],
  snapshot: ['snapshot'],
};

/** The artefacts, completed with what earlier commands built where the last one overwrote their results. */
export async function withEarlierCommands(artefacts: Artefacts, invocations: Invocation[]): Promise<Artefacts> {
  const { folder, manifest, results } = artefacts;
  if (results === undefined) return artefacts;
  const last = invocations.find(({ id }) => id === results.metadata.invocation_id);
  const before = invocations
    .slice(0, last ? invocations.indexOf(last) : 0)
    .filter(({ targetFolder, nodes }) => targetFolder === folder && nodes.size > 0);
  const isRetry = last
    ? last.command === 'retry'
    : /^dbt (?:--?\S+ )*retry\b/.test(results.args?.invocation_command ?? '');
  const attempts = isRetry ? attemptsOf(before) : last && buildBefore(last, before);
  if (!isRetry && attempts === undefined) return artefacts;

  // A retry runs again all that failed or was skipped, so any other node that an attempt came to succeeded. Without a
  // log of the attempts, every node is taken to be one.
  const own = results.args?.which === 'generate' ? [] : results.results;
  const told = new Set(own.map(({ unique_id }) => unique_id));
  const types = BUILT_BY[attempts?.[0]?.command ?? results.args?.which ?? 'build'] ?? [];
  const built = Object.values(manifest.nodes)
    .filter((node) => types.includes(node.resource_type) && !isEphemeral(node) && !told.has(node.unique_id))
    .filter(({ unique_id }) => attempts?.some(({ nodes }) => nodes.has(unique_id)) ?? true);
  if (built.length === 0) return artefacts;

  /** A manifest has compiled code only for its own command's nodes. */
  async function compiled(node: Resource): Promise<Resource> {
    const file = join(folder, 'compiled', node.package_name ?? '', node.original_file_path ?? node.name);
    // Nothing tells which part of the file is an ephemeral input's.
    const isMixed = inputsOf(node).some((id) => manifest.nodes[id] && isEphemeral(manifest.nodes[id]));
    if (node.compiled_code || attempts === undefined || isMixed || !existsSync(file)) return node;
    let code = await readFile(file, 'utf8');
    for (const { id } of attempts) code = code.replaceAll(id, manifest.metadata.invocation_id ?? id);
    return { ...node, compiled_code: code };
  }

  const nodes = { ...manifest.nodes };
  for (const node of built) nodes[node.unique_id] = await compiled(node);
  const succeeded = built.map(({ unique_id }) => ({ unique_id, status: 'success' }));
  return {
    ...artefacts,
    manifest: { ...manifest, nodes },
    results: { ...results, args: { ...results.args, which: 'build' }, results: [...succeeded, ...own] },
  };
}

/** The last of these commands, with those that it retried. Undefined if the log lacks the first. */
function attemptsOf(invocations: Invocation[]): Invocation[] | undefined {
  const first = invocations.findLastIndex(({ command }) => command !== 'retry');
  return first < 0 ? undefined : invocations.slice(first);
}

/** The sound build that `dbt test` or `dbt docs generate` followed, if the project was not edited in between. */
function buildBefore(last: Invocation, before: Invocation[]): Invocation[] | undefined {
  const previous = before.at(-1);
  if (!last.unedited || !previous?.succeeded || !['test', 'docs'].includes(last.command ?? '')) return undefined;
  if (last.command === 'docs' && previous.command === 'test') return buildBefore(previous, before.slice(0, -1));
  const attempts = attemptsOf(before);
  return Object.hasOwn(BUILT_BY, attempts?.[0]?.command ?? '') ? attempts : undefined;
}
