import { isAbsolute } from 'node:path';
import { inputsOf, isEphemeral, isView, metaOf, tableNameOf, type Manifest, type Resource } from './artefacts.js';
import type { Tables } from './describe-nodes.js';
import { localPath, type DuckdbProfile } from './duckdb-profile.js';

/** Gives a node's table as an absolute reference, or undefined where it cannot be read on this machine. */
export function duckdbTables(manifest: Manifest, profile: DuckdbProfile): Omit<Tables, 'isConfigured'> {
  const known = new Map<Resource, boolean>();

  /** Whether a query of the node needs an attached database, the network or dbt's working folder. */
  function needsSession(node: Resource): boolean {
    const location = locationOf(node, profile);
    if (location !== undefined) return !isAbsolute(location);
    if (!isView(node) && !isEphemeral(node)) return false;
    const answer = known.get(node);
    if (answer !== undefined) return answer;
    known.set(node, false);
    const inputs = inputsOf(node).flatMap((id) => manifest.nodes[id] ?? manifest.sources[id] ?? []);
    const isElsewhere = (input: Resource): boolean =>
      input.database !== node.database && locationOf(input, profile) === undefined;
    const readsFile = RELATIVE_FILE.test(node.compiled_code ?? node.compiled_sql ?? '');
    const needs = readsFile || inputs.some((input) => isElsewhere(input) || needsSession(input));
    known.set(node, needs);
    return needs;
  }

  function tableOf(node: Resource): string | undefined {
    const location = locationOf(node, profile);
    if (location !== undefined) return location === '' ? undefined : localPath(profile.projectFolder, location);
    const file = profile.files.get(node.database ?? '');
    if (file === undefined || !node.schema || isEphemeral(node) || needsSession(node)) return undefined;
    return `${file}#${quoted(node.schema)}.${quoted(tableNameOf(node))}`;
  }

  return { tableOf, isSessionView: (node) => isView(node) && needsSession(node) };
}

const RELATIVE_FILE = /\b(?:read_\w+\s*\(\s*\[?|(?:from|join)\s)\s*'(?!\/)[^'\n]*\.[a-z]\w*'/i;

/** Where a node is kept outside the database: a path, a URL or a SQL call, and empty if that is unknown. */
function locationOf(node: Resource, { externalRoot }: DuckdbProfile): string | undefined {
  const { materialized, location, format, external_location } = node.config ?? {};
  if (materialized === 'external') {
    if (typeof location === 'string') return location;
    if (externalRoot === undefined) return '';
    const isPartitioned = Object.hasOwn(Object(node.config?.options), 'partition_by');
    const extension = isPartitioned ? '' : `.${typeof format === 'string' ? format : 'parquet'}`;
    return `${externalRoot}/${tableNameOf(node)}${extension}`;
  }
  if (node.resource_type !== 'source') return undefined;
  const meta = metaOf(node);
  const template = external_location ?? meta.external_location;
  if (typeof template !== 'string') return meta.plugin === undefined ? undefined : '';
  const fields: Record<string, unknown> = { ...meta, ...node, identifier: tableNameOf(node) };
  return template
    .replaceAll(/\{(\w+)\}/g, (field, name: string) => (typeof fields[name] === 'string' ? fields[name] : field))
    .replace(/^'(.*)'$/, '$1');
}

const quoted = (name: string): string => (/^\w+$/.test(name) ? name : `"${name.replaceAll('"', '""')}"`);
