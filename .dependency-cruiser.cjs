/** The import rules of docs/architecture.md. Tests are exempt: they assemble whatever they need. */
const PORTABLE = '^broker/(language|publish|subscribe|sdk|api)/|^meta-services/(filters|operators|detectors)/';

module.exports = {
  forbidden: [
    {
      name: 'broker-knows-no-service',
      severity: 'error',
      from: { path: '^broker/' },
      to: { path: '^(meta-services|client|conformance|cli|main|renderer)/' },
    },
    {
      name: 'service-uses-only-the-sdk',
      severity: 'error',
      from: { path: '^meta-services/([^/]+/[^/]+)/' },
      to: {
        path: '^(broker|meta-services|client|conformance|cli|main|renderer)/',
        pathNot: ['^broker/sdk/(index|node/index)\\.ts$', '^meta-services/$1/'],
      },
    },
    {
      name: 'only-the-composition-root-lists-services',
      severity: 'error',
      from: { path: '^(client|conformance|cli|main|renderer)/', pathNot: '^client/services\\.ts$' },
      to: { path: '^meta-services/[^/]+/' },
    },
    {
      name: 'language-stands-alone',
      severity: 'error',
      from: { path: '^broker/language/' },
      to: { path: '^broker/', pathNot: '^broker/language/' },
    },
    {
      name: 'portable-code-uses-no-node-api',
      severity: 'error',
      from: { path: PORTABLE, pathNot: '^broker/sdk/node/' },
      to: { dependencyTypes: ['core'] },
    },
    {
      name: 'portable-code-imports-only-portable-code',
      severity: 'error',
      from: { path: PORTABLE, pathNot: '^broker/sdk/node/' },
      to: { path: '^broker/', pathNot: '^broker/(language|publish|subscribe|api|sdk(?!/node))/' },
    },
    {
      name: 'the-browser-client-reaches-no-node-api',
      severity: 'error',
      from: { path: '^client/', pathNot: '^client/(node|transports/node|stores/sqlite)\\.ts$' },
      to: { path: '^(node:)?(fs|net|tls|path|crypto|os|http|worker_threads)$|^broker/sdk/node/', reachable: true },
    },
    {
      name: 'events-flow-one-way',
      severity: 'error',
      from: { path: '^broker/publish/' },
      to: { path: '^broker/subscribe/' },
    },
    {
      name: 'renderer-knows-only-the-api',
      severity: 'error',
      from: { path: '^renderer/' },
      to: { path: '^(broker|cli|main)/', pathNot: '^broker/(api|language)/index\\.ts$' },
    },
    {
      name: 'no-cycles',
      severity: 'error',
      from: {},
      to: { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } },
    },
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    exclude: { path: '\\.test\\.tsx?$' },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'require', 'node', 'default'] },
  },
};
