// Fails where code outside a format's or an engine's folder compares or switches on its name, or lists it.
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { globSync } from 'tinyglobby';
import ts from 'typescript';

/** Each of these folders is one format or engine, under its name. */
const SEAMS = ['libs/sources/src/formats/*', 'libs/engines/src/*'];

/** Where the same word means something else, or is part of a schema. */
const ALLOWED = {
  'apps/': ['csv'], // A format of output.
  'libs/history/': ['postgres'], // The history's own database.
  'libs/ingest/src/dbt/duckdb-profile.ts': ['duckdb'], // dbt's adapter.
  'libs/ingest/src/dbt/postgres-profile.ts': ['postgres'], // dbt's adapter.
  'libs/ingest/src/odibi/locate.ts': ['csv', 'delta', 'parquet', 'spark'], // Odibi's settings.
  'libs/logic/': ['duckdb', 'postgres', 'spark', 'trino'], // The dialects of users' SQL.
  'libs/model/src/diff-options.ts': ['duckdb', 'spark', 'postgres', 'trino'], // The schema of the option `engine`.
  'libs/sources/src/environments/sqlmesh-project.ts': ['duckdb', 'postgres'], // SQLMesh's connection.
  'libs/sources/src/folder/pin-files.ts': ['csv', 'parquet'], // One listing tells plain files apart.
  'libs/sources/src/formats/delta/log/replay.ts': ['parquet'], // The protocol's `format.provider`.
};

const homes = globSync(SEAMS, { onlyDirectories: true, expandDirectories: false }).map((path) => [
  path,
  [basename(path)],
]);
const names = new Set(homes.flatMap(([, own]) => own));
const places = [...homes, ...Object.entries(ALLOWED)];

function isTested({ parent }) {
  if (ts.isBinaryExpression(parent)) return /^([!=]==?|in)$/.test(ts.tokenToString(parent.operatorToken.kind));
  if (ts.isCallExpression(parent)) return /^(includes|has|startsWith|is)$/.test(parent.expression.name?.text ?? '');
  return ts.isCaseClause(parent) || ts.isArrayLiteralExpression(parent);
}

for (const file of globSync('{apps,libs}/**/*.{ts,tsx}', { ignore: ['**/*.spec.ts', '**/node_modules'] }).sort()) {
  const text = readFileSync(file, 'utf8');
  const foreign = [...names].filter(
    (name) => text.includes(name) && !places.some(([path, own]) => file.startsWith(path) && own.includes(name)),
  );
  if (foreign.length === 0) continue;
  const source = ts.createSourceFile(file, text, ts.ScriptTarget.Latest, true);
  source.forEachChild(function visit(node) {
    if (ts.isStringLiteralLike(node) && foreign.includes(node.text) && isTested(node)) {
      const { line } = source.getLineAndCharacterOfPosition(node.getStart());
      process.stderr.write(
        `${file}:${line + 1} tests for "${node.text}". Ask what the source or the engine can do instead.\n`,
      );
      process.exitCode = 1;
    }
    node.forEachChild(visit);
  });
}
