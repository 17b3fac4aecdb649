/** The import rules of docs/architecture.md. Tests are exempt: they assemble whatever they need. */
const ALL = '^(engine|formats|sdk|broker|meta-services|client|conformance|cli|main|renderer)/';
const PORTABLE =
  '^(engine|formats/(text|xml|yaml|sigma)|sdk(?!/node)|broker/kernel/publish|meta-services/(filters|operators|detectors))/';

/** From the bottom. Each may import only those before it. */
const LAYERS = [
  'engine/collections',
  'engine/language',
  'engine/contracts',
  'engine/detection',
  'formats',
  'sdk',
  'broker/kernel',
];
const KERNEL = [
  'blocks',
  'store',
  'services',
  'log',
  'publish',
  'subscribe',
  'notify',
  'pipeline',
  'interact',
  'control',
  'backup',
];

const rule = (name, from, to, more) => ({ name, severity: 'error', from, to, ...more });
const only = (name, from, allowed) => rule(name, { path: from }, { path: ALL, pathNot: allowed });

module.exports = {
  forbidden: [
    ...LAYERS.map((layer, index) =>
      only('imports-point-down', `^${layer}/`, `^(${LAYERS.slice(0, index + 1).join('|')})/`),
    ),
    ...KERNEL.slice(0, -1).map((part, index) =>
      rule(
        'the-kernel-points-down',
        { path: `^broker/kernel/${part}/` },
        { path: `^broker/kernel/(${KERNEL.slice(index + 1).join('|')})/` },
      ),
    ),
    only('a-feature-knows-no-other', '^broker/(features/[^/]+|cluster)/', [`^(${LAYERS.join('|')})/`, '^broker/$1/']),
    rule(
      'only-start-names-features',
      { path: ALL, pathNot: '^(broker/(start\\.ts|features/)|renderer/|cli/)' },
      { path: '^broker/features/' },
    ),
    rule('broker-knows-no-service', { path: '^broker/' }, { path: ALL, pathNot: '^(engine|formats|sdk|broker)/' }),
    only('service-uses-only-the-sdk', '^meta-services/([^/]+/[^/]+)/', [
      '^sdk/(node/)?(index|internal)\\.ts$',
      '^meta-services/$1/',
      '^meta-services/detectors/tree/machine\\.ts$',
    ]),
    rule(
      'only-the-composition-root-lists-services',
      { path: '^(client|conformance|cli|main|renderer)/', pathNot: '^client/services\\.ts$' },
      { path: '^meta-services/[^/]+/' },
    ),
    rule('portable-code-uses-no-node-api', { path: PORTABLE }, { dependencyTypes: ['core'] }),
    rule(
      'the-browser-client-reaches-no-node-api',
      { path: '^client/', pathNot: '^client/(node|transports/node|stores/sqlite)\\.ts$' },
      { path: '^(node:)?(fs|net|tls|path|crypto|os|http|worker_threads)$|^sdk/node/', reachable: true },
    ),
    only('renderer-knows-only-the-api', '^renderer/', [
      '^renderer/',
      '^(sdk/api|engine/language|formats/sigma)/index\\.ts$',
      '^broker/features/[^/]+/api(/index)?\\.ts$',
    ]),
    rule('no-cycle-of-files', {}, { circular: true }),
    rule('no-cycle-of-folders', {}, { circular: true }, { scope: 'folder' }),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    exclude: { path: '\\.test\\.tsx?$' },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'require', 'node', 'default'] },
  },
};
