import { createHash } from 'node:crypto';
import { stringify } from 'safe-stable-stringify';
import { calledMacros, rawCodeOf, type Artefacts, type Manifest, type Resource } from './artefacts.js';

const VARIABLE = /\bvar\(\s*["']([^"']+)["']/g;

/**
 * A line for each macro and variable that a node's Jinja uses, which changes when that does. It stands in for compiled
 * code that dbt does not give, or that differs from build to build. A value may be a secret, so only its digest shows.
 */
export function jinjaInputsOf(node: Resource, { manifest, results, projectVariables = {} }: Artefacts): string {
  const raw = rawCodeOf(node);
  const macros = projectMacrosOf(node, manifest);

  const scoped = (name: string | null | undefined): object => Object(projectVariables[name ?? '']);
  const values: Record<string, unknown> = { ...projectVariables, ...scoped(node.package_name), ...results?.args?.vars };
  const templates = [raw, ...macros.map(({ code }) => code)].join('\n');
  const variables = new Set([...templates.matchAll(VARIABLE)].map(([, name = '']) => name));
  const lines = [
    ...macros.map(({ id, code }) => `<${id} ${digest(code.replaceAll(/\s+/g, ' '))}>`),
    ...[...variables].map((name) => `<var ${name} ${digest(stringify(values[name]) ?? '')}>`),
  ];
  return lines
    .sort()
    .map((line) => `\n${line}`)
    .join('');
}

/** The macros of the project and its packages that a node's code calls at any depth, without their comments. */
export function projectMacrosOf(node: Resource, manifest: Manifest): { id: string; code: string }[] {
  const words = new Set(rawCodeOf(node).match(/\w+/g));
  // dbt's own macros change with its releases, and it lists some only once it has run the node.
  const isBuiltIn = (id: string): boolean =>
    ['dbt', `dbt_${manifest.metadata.adapter_type}`].includes(id.split('.')[1] ?? '');
  const named = (node.depends_on?.macros ?? []).filter((id) => words.has(id.split('.').at(-1) ?? ''));
  return calledMacros(named, manifest)
    .filter((id) => !isBuiltIn(id))
    .map((id) => ({ id, code: (manifest.macros[id]?.macro_sql ?? '').replaceAll(/\{#[^]*?#\}/g, '') }));
}

const digest = (text: string): string => `'${createHash('sha256').update(text).digest('hex').slice(0, 8)}'`;
