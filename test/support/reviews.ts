import { effectClause, type Review } from '#model';

const short = (name: string) => name.replace(/^(model|seed|source)\.shop\.|^shop\./, '');

/** Each edit's verdict, by its node. */
export const editsOf = ({ edits }: Review) =>
  Object.fromEntries(edits.map(({ node, kind, verdict }) => [short(node), `${kind}, ${verdict}`]));

/** For each node: what each edit does to it, or else its verdict. */
export const effectsOf = ({ nodes }: Review) =>
  Object.fromEntries(
    nodes.map(({ name, verdict, causes }) => [
      short(name),
      causes.length > 0
        ? Object.fromEntries(causes.map(({ edit, effect }) => [short(edit), effectClause(effect)]))
        : verdict,
    ]),
  );

/** What was set apart as the inputs' doing. */
export const apartOf = ({ nodes }: Review) =>
  Object.fromEntries(nodes.flatMap(({ name, apart }) => (apart ? [[short(name), effectClause(apart)]] : [])));

/** The lines of a comment that are not folded. */
export const unfolded = (markdown: string) => markdown.split('\n\n<details')[0]!.split('\n');
