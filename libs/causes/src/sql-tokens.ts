const TOKEN = new RegExp(
  [
    /(?<skipped>\s+|--[^\n]*|\/\*[^]*?\*\/|\{#[^]*?#\})/,
    /(?<exact>'(?:[^'\\]|\\[^]|'')*'|"(?:[^"]|"")*"|`[^`]*`|\$(?<tag>\w*)\$[^]*?\$\k<tag>\$)/,
    /[\p{L}\p{N}_]+|[^]/u,
  ]
    .map(({ source }) => source)
    .join('|'),
  'gu',
);

/**
 * SQL without what cannot change its result: white space, comments, the case of unquoted words and a closing
 * semicolon. It needs no grammar, so it serves every dialect. Literals and quoted names stay as they are.
 */
export function sqlTokens(text: string): string[] {
  const tokens = [...text.replaceAll('\r\n', '\n').matchAll(TOKEN)].flatMap(({ 0: token, groups }) => {
    if (groups?.skipped !== undefined) return [];
    return groups?.exact ?? token.toLowerCase();
  });
  while (tokens.at(-1) === ';') tokens.pop();
  return tokens;
}
