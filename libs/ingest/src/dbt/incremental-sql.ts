const TAG = /(\{\{[^]*?\}\}|\{%[^]*?%\}|\{#[^]*?#\})/;
const OPENS_BLOCK = /^\{%[-+]?\s*(?:if|for|macro|call|filter|raw|set(?![^]*=))\b/;
const CLOSES_BLOCK = /^\{%[-+]?\s*end/;
const ASSIGNED = /(?<=\bset\s+)\w+/g;

/** Jinja's tags, and then the text outside any block, which the template gives as it is. */
interface Stretch {
  jinja: string;
  text: string;
}

/**
 * Compiled code without the parts that differ between an incremental build and a full one, which are those whose Jinja
 * uses one of `switches`. Each is found between the template's plain text on either side, so no Jinja is run.
 */
export function withoutIncrementalParts(compiled: string, template: string, switches: readonly string[]): string {
  const varying = new Set(switches);
  let [result, at, isVarying] = ['', 0, false];
  const stretches = stretchesOf(template);
  for (const [index, { jinja, text }] of stretches.entries()) {
    if (jinja.match(/\w+/g)?.some((word) => varying.has(word))) {
      isVarying = true;
      for (const [name] of jinja.matchAll(ASSIGNED)) varying.add(name);
    }
    const found = index === stretches.length - 1 ? compiled.lastIndexOf(text) : compiled.indexOf(text, at);
    // dbt rewrites the text where it pastes in an ephemeral model.
    if (found < at) continue;
    result += (isVarying ? '\n<incremental>\n' : compiled.slice(at, found)) + text;
    [at, isVarying] = [found + text.length, false];
  }
  return result + (isVarying ? '\n<incremental>\n' : compiled.slice(at));
}

/** Only the last stretch may have no text. */
function stretchesOf(template: string): Stretch[] {
  const stretches: Stretch[] = [];
  let [jinja, depth] = ['', 0];
  for (const [index, part] of template.split(TAG).entries()) {
    if (index % 2 === 1) {
      depth += Number(OPENS_BLOCK.test(part)) - Number(CLOSES_BLOCK.test(part));
      if (!part.startsWith('{#')) jinja += part;
    } else if (depth <= 0 && part.trim() !== '') {
      stretches.push({ jinja, text: part.trim() });
      jinja = '';
    }
  }
  return jinja === '' ? stretches : [...stretches, { jinja, text: '' }];
}
