// From the top down: a library may import only those after it.
const layers = [
  'review',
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
  'replay',
  'logic',
  'diff',
  'profile',
  'explain',
  'engines',
  'query',
  'sources',
  'engine',
  'storage',
  'config',
  'metrics',
  'model',
];

const FORMATS = '^libs/sources/src/formats/';
const CATALOGS = '^libs/sources/src/catalogs/';
const ENGINES = '^libs/engines/src/';

// Each driver, and the only places that may load it.
const drivers = {
  '@duckdb/node-api': ['^libs/engine/', `${ENGINES}duckdb/`, `${FORMATS}duckdb/`],
  '@grpc/grpc-js|protobufjs': [`${ENGINES}spark/`],
  'pg|pg-copy-streams': [`${FORMATS}postgres/`, '^libs/history/'],
  'roaring-wasm': ['^libs/sources/src/stored/deleted-rows'],
  z85: [`${FORMATS}delta/`],
};

/** Only the seam's `list` imports a member's folder from outside. A member imports no other, but for the `shared` one. */
const seam = (name, root, { list, shared = [] }) => [
  { name, severity: 'error', from: { pathNot: [`${root}[^/]+/`, ...list] }, to: { path: `${root}[^/]+/` } },
  {
    name,
    severity: 'error',
    from: { path: `${root}([^/]+)/` },
    to: { path: `${root}[^/]+/`, pathNot: [`${root}$1/`, ...shared] },
  },
];

module.exports = {
  forbidden: [
    ...layers.slice(1).map((layer, index) => ({
      name: `${layer}-imports-upwards`,
      severity: 'error',
      from: { path: `^libs/${layer}/` },
      to: { path: `^libs/(${layers.slice(0, index + 1).join('|')})/` },
    })),
    ...seam('format-outside-its-folder', FORMATS, {
      // Other tools keep their state and their tables in these databases.
      list: ['^libs/sources/src/sources\\.ts$', '^libs/sources/src/environments/(sqlmesh|postgres)-'],
    }),
    ...seam('catalog-outside-its-folder', CATALOGS, {
      list: [`${CATALOGS}catalogs\\.ts$`],
      // Other catalogs serve their Iceberg tables by this protocol.
      shared: [`${CATALOGS}iceberg-rest/`],
    }),
    ...seam('engine-outside-its-folder', ENGINES, {
      // The local engine parses users' SQL for every engine, and the index exports it for work that is always local.
      list: [`${ENGINES}(engines|index)\\.ts$`],
      shared: [`${ENGINES}duckdb/`],
    }),
    ...Object.entries(drivers).map(([packages, places]) => ({
      name: 'driver-outside-its-folder',
      severity: 'error',
      from: { pathNot: places },
      to: { path: `node_modules/(@types/)?(${packages})/` },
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
