import { stringify } from 'yaml';

const INTRODUCTION = `# Configuration reference

<!-- Generated from libs/model by \`npm run schemas\`. -->

Every setting of [\`driftline.yaml\`](configuration.md). A percentage is written \`10%\`, and a duration \`30s\`, \`10m\`, \`12h\`,
\`7d\` or \`2w\`. [What raises a finding](rules.md) explains the rules.
`;

/** A table for each group of settings in the config's JSON Schema. One that has a name is told once, at the end. */
export function referencePage(schema) {
  const sections = new Map();
  const named = new Set();

  /** The forms that a value may have, in words. */
  function formsOf(node, path) {
    if (node.$ref) {
      const name = node.$ref.split('/').at(-1);
      named.add(name);
      return [link(name)];
    }
    const alternatives = node.anyOf ?? node.allOf;
    if (alternatives) return [...new Set(alternatives.flatMap((one) => formsOf(one, path)))];
    if (node.properties) return [link(addSection(`\`${path}\``, node, `${path}.`))];
    if (node.type === 'array') return [`list of ${formsOf(node.items, `${path}[]`).join(' or ')}`];
    if (node.type !== 'object') return scalarForms(node);
    return [`map of ${formsOf(node.additionalProperties, `${path}.NAME`).join(' or ') || 'anything'}`];
  }

  function addSection(heading, { properties, required = [] }, prefix) {
    const rows = ['| Setting | Takes | Default | Meaning |', '| --- | --- | --- | --- |'];
    sections.set(heading, rows);
    for (const [name, setting] of Object.entries(properties)) {
      if (!setting.description) throw new Error(`The setting ${prefix}${name} has no description in the model.`);
      const byDefault = required.includes(name) ? 'required' : defaultOf(setting);
      rows.push(
        `| \`${name}\` | ${formsOf(setting, prefix + name)
          .join(', ')
          .replace('list of text, text', 'text, or a list')} | ${byDefault} | ${setting.description} |`,
      );
    }
    return heading;
  }

  addSection('The top level', schema, '');
  for (const name of named) addSection(name, schema.definitions[name], `${name}.`);
  return [INTRODUCTION, ...[...sections].map(([heading, rows]) => `## ${heading}\n\n${rows.join('\n')}\n`)].join('\n');
}

const link = (heading) =>
  `[${heading.startsWith('`') ? 'settings' : heading}](#${heading.toLowerCase().replace(/\W/g, '')})`;

function scalarForms(node) {
  if (node.title) return [node.title];
  // `false` is how YAML 1.1 reads `off`.
  const words = node.enum ?? (node.const === undefined ? undefined : [node.const || 'off']);
  if (words) return words.map((word) => `\`${word}\``);
  const [type] = [node.type].flat();
  const kind = { string: 'text', number: 'number', integer: 'whole number' }[type];
  if (kind === undefined) return [];
  if (node.exclusiveMaximum) return [`${kind} under ${node.exclusiveMaximum}`];
  return [node.maximum < Number.MAX_SAFE_INTEGER ? `${kind} from ${node.minimum} to ${node.maximum}` : kind];
}

function defaultOf({ default: value }) {
  if (value === undefined || (typeof value === 'object' && Object.keys(value).length === 0)) return '';
  return `\`${stringify(value, { collectionStyle: 'flow' }).trim()}\``;
}
