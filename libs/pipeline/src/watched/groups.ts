import { sidesOfCheck, type PipelineConfig, type Watch } from '#model';

/** By node: the group of those that `dependsOn` and checks link it with, however indirectly. */
export function groupsOf(
  names: readonly string[],
  { nodes, checks = {} }: PipelineConfig,
): Map<string, Pick<Watch, 'group' | 'isAlone'>> {
  const members = new Map(names.map((name) => [name, [name]]));
  const links = [
    ...Object.entries(nodes).map(([name, { dependsOn = [] }]) => [name, ...dependsOn]),
    ...Object.values(checks).map((check) => sidesOfCheck(check).map(({ node }) => node)),
  ];
  for (const linked of links) {
    const joined = [...new Set(linked.map((name) => members.get(name) ?? []))].flat();
    for (const name of joined) members.set(name, joined);
  }
  return new Map([...members].map(([name, [group = name, other]]) => [name, { group, isAlone: other === undefined }]));
}
