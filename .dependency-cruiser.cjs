// From the top down: a library may import only those after it.
const layers = [
  'blame',
  'retention',
  'pipeline',
  'alerts',
  'events',
  'history',
  'ingest',
  'datasets',
  'report',
  'rules',
  'causes',
  'diff',
  'delta',
  'sources',
  'spark',
  'engine',
  'storage',
  'config',
  'metrics',
  'model',
];

module.exports = {
  forbidden: [
    ...layers.slice(1).map((layer, index) => ({
      name: `${layer}-imports-upwards`,
      severity: 'error',
      from: { path: `^libs/${layer}/` },
      to: { path: `^libs/(${layers.slice(0, index + 1).join('|')})/` },
    })),
    { name: 'library-imports-app', severity: 'error', from: { path: '^libs/' }, to: { path: '^apps/' } },
    {
      name: 'app-imports-app',
      severity: 'error',
      from: { path: '^apps/([^/]+)/', pathNot: ['^apps/cli/', '^apps/[^/]+/src/main\\.ts$'] },
      to: { path: '^apps/', pathNot: ['^apps/$1/', '^apps/core/src/index\\.ts$'] },
    },
    {
      name: 'cli-loads-a-server-eagerly',
      severity: 'error',
      from: { path: '^apps/cli/' },
      to: { path: '^apps/', pathNot: '^apps/cli/', dependencyTypesNot: ['dynamic-import'] },
    },
    {
      name: 'past-the-index',
      severity: 'error',
      from: { path: '^((?:apps|libs)/[^/]+)/' },
      to: { path: '^libs/', pathNot: ['^$1/', '^libs/[^/]+/src/index\\.ts$'] },
    },
    {
      name: 'pages-import-more-than-pure-code',
      severity: 'error',
      from: { path: '^apps/web/' },
      to: { path: '^libs/', pathNot: '^libs/(model|report)/' },
    },
    { name: 'nest-in-a-library', severity: 'error', from: { path: '^libs/' }, to: { path: 'node_modules/@nestjs/' } },
    { name: 'circular', severity: 'error', from: {}, to: { circular: true } },
    { name: 'unresolved', severity: 'error', from: {}, to: { couldNotResolve: true, pathNot: '[?]worker' } },
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    exclude: { path: '\\.spec\\.ts$' },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['source', 'import', 'node', 'default'] },
  },
};
