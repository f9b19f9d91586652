import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { marked } from 'marked';
import { projectRoot } from '../support/needs.js';

const manual = readdirSync(join(projectRoot, 'docs')).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : []));
const pages = ['README.md', 'CHANGELOG.md', 'CONTRIBUTING.md', ...manual];
const textOf = (page: string) => readFileSync(join(projectRoot, page), 'utf8');

function partsOf(page: string) {
  const [links, anchors]: [string[], string[]] = [[], []];
  void marked.walkTokens(marked.lexer(textOf(page)), (token) => {
    if ((token.type === 'link' || token.type === 'image') && !/^\w+:/.test(token.href)) links.push(token.href);
    if (token.type === 'heading')
      anchors.push(
        token.text
          .toLowerCase()
          .replaceAll(/[^\w -]/g, '')
          .replaceAll(' ', '-'),
      );
  });
  return { links, anchors };
}

test('every link of the manual leads to a file and a heading', () => {
  const broken = pages.flatMap((page) =>
    partsOf(page).links.flatMap((link) => {
      const [path, anchor] = link.split('#') as [string, string?];
      const target = path === '' ? page : join(dirname(page), path);
      const leads = existsSync(join(projectRoot, target)) && (!anchor || partsOf(target).anchors.includes(anchor));
      return leads ? [] : `${page}: ${link}`;
    }),
  );
  expect(broken).toEqual([]);
});

test('the README lists every page', () => {
  const { links } = partsOf('README.md');
  expect(manual.filter((page) => !links.includes(page))).toEqual([]);
});
