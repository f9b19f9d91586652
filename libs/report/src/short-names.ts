const PREFIX = /^(?:model|seed|snapshot|source)\.[^.]+\.(?=.)/;

/** A dbt node's name without its kind and package, unless two of `names` would then be alike. */
export function shortNames(names: readonly string[]): (name: string) => string {
  const short = (name: string): string => name.replace(PREFIX, '');
  return new Set(names.map(short)).size === new Set(names).size ? short : (name) => name;
}

/** Shortens the names of these nodes in a text. Another pipeline's node, as in `sales/model.shop.fx`, keeps its name. */
export function withShortNames(text: string, nodes: readonly { name: string }[]): string {
  const names = new Set(nodes.map(({ name }) => name));
  const short = shortNames([...names]);
  return text.replaceAll(/[\p{L}\p{N}_/-]+(?:\.[\p{L}\p{N}_/-]+)*/gu, (word) => (names.has(word) ? short(word) : word));
}
