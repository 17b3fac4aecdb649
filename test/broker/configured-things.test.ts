import { mkdirSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { configurablesOf } from '../../broker/kernel/control/feature.ts';
import { FEATURES } from '../../broker/index.ts';
import { tocsinHere } from '../cli/tocsin.ts';
import { testBroker } from '../support/broker.ts';
import { temporaryFolder } from '../support/folder.ts';

/** Writes these files. The main one is given without its root. */
function folderOf(inner, others = {}, attributes = '') {
  const folder = temporaryFolder();
  function save(path, text) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  const write = (text) => save('tocsin.xml', `<tocsin${attributes}>\n${text}\n</tocsin>`);
  write(inner);
  for (const [path, text] of Object.entries(others)) save(path, text);
  return { folder, config: join(folder, 'tocsin.xml'), write, save };
}

const filesIn = (folder) =>
  Object.fromEntries(
    readdirSync(folder, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map(({ parentPath, name }) => join(parentPath, name))
      .map((path) => [path.slice(folder.length + 1).replaceAll('\\', '/'), readFileSync(path, 'utf8')]),
  );

async function following(config, options = {}) {
  const logs = [];
  const started = await testBroker({ config, log: ({ message }) => logs.push(message), ...options });
  const call = (name, input = {}) => started.api.call(name, input);
  const owners = async (kind) =>
    Object.fromEntries((await call('configuration.owners', { kind })).owners.map(({ key, owner }) => [key, owner]));
  return { ...started, logs, call, owners };
}

const SECRETS = {
  CHANNEL_EMAIL_PASSWORD: '0042',
  ENDPOINT_PAGER_HEADERS_AUTHORIZATION: 'Token made-up-1',
  ENDPOINT_SLACK_URL: 'https://hooks.example.com/services/madeup0123456789abc',
  GROUP_OPS_TOKEN: 'made-up-2',
  HOOK_CI_SECRET: 'made-up-3',
  RECIPIENT_ANA_ADDRESSES_1_TO: 'https://example.com/made-up-4',
};
const AWKWARD = ' "Zoe\u0308" & <b>${{ price }}</b> $$ ]]> \'\r\n';

/** Something of every kind, as the console would set it up. */
const SET_UP = [
  ['settings.put', { id: 'limits', values: { maxKeys: 500, historyAge: '3d' } }],
  [
    'settings.put',
    {
      id: 'channel.email',
      values: {
        from: 'Plant <a@example.com>',
        host: '127.0.0.1',
        username: '123',
        password: SECRETS.CHANNEL_EMAIL_PASSWORD,
      },
    },
  ],
  [
    'settings.put',
    { id: 'adapter.tuple', values: { rules: [{ topic: '101', separator: '&', fields: ['a', 'true'] }] } },
  ],
  ['services.stop', { id: 'operator.xor' }],
  ['services.activate', { kind: 'filter', id: 'bdd' }],
  ['accounts.put', { name: 'lee', role: 'analyst', subscribe: ['plant/#', '!plant/a b'], publish: [] }],
  ['businesses.put', { name: 'acme', title: 'Acme', accounts: ['lee'], zone: 'Europe/Berlin' }],
  ['types.put', { topic: 'plant/+', fields: [{ name: 'value', type: 'double', required: true }] }],
  ['history.put', { topic: 'plant/#', maxAge: '30d' }],
  ['hooks.put', { name: 'ci', topic: 'ci', kind: 'github', secret: SECRETS.HOOK_CI_SECRET }],
  [
    'endpoints.put',
    {
      name: 'pager',
      url: 'https://example.com/v2',
      headers: { Authorization: SECRETS.ENDPOINT_PAGER_HEADERS_AUTHORIZATION },
    },
  ],
  ['endpoints.put', { name: 'slack', url: SECRETS.ENDPOINT_SLACK_URL }],
  ['tables.put', { name: 'limits', columns: ['machine', 'limit'], rows: [['press-4', -9.5]] }],
  [
    'tables.put',
    {
      name: 'Limits',
      exact: true,
      columns: ['k;x', 'v'],
      rows: [
        ['a', '=1+1'],
        ['b', "'+1\r\n2"],
        ['Total', '1,200 kg'],
      ],
    },
  ],
  [
    'templates.put',
    { name: 'hot', wordings: { default: { title: 'Costs ${{ key }}', text: AWKWARD, html: '<p>\n</p>' } } },
  ],
  [
    'offers.put',
    {
      number: 7,
      title: 'Heat',
      text: 'plant/temp',
      parameters: [
        { name: 'over', type: 'number' },
        { name: 'site', default: '007', choices: ['007', 'a b'] },
      ],
    },
  ],
  ['groups.put', { name: 'ops', url: 'https://example.com/ops', token: SECRETS.GROUP_OPS_TOKEN }],
  [
    'recipients.put',
    {
      id: 'ana',
      name: AWKWARD,
      groups: ['ops', 'night'],
      quiet: { from: '22:00', to: '07:00' },
      choices: [{ offer: 7, values: { over: 3 } }],
      addresses: [
        { channel: 'email', to: 'ana@example.com', stopped: true },
        { channel: 'webhook', to: SECRETS.RECIPIENT_ANA_ADDRESSES_1_TO, trusted: false },
      ],
    },
  ],
  ['recipients.put', { id: 'ana', business: 'acme' }],
  [
    'rotas.put',
    {
      name: 'duty',
      members: ['ana', null],
      start: '2026-01-05T09:00',
      overrides: [{ recipient: 'ana', from: '2026-02-01T00:00', until: '2026-02-02T00:00' }],
    },
  ],
  ['mutes.create', { subscription: 'hot', weekly: { days: ['sat', 'sun'], from: '01:00', to: '03:00' } }],
  [
    'subscriptions.put',
    { id: 'hot', text: "plant/temp [when value > lookup('limits', machine, 'limit')]", paused: true },
  ],
  ['tests.put', { id: 'hot', text: 'tests:\r\n  - { name: quiet, events: [], matches: [] }' }],
];

test('export, load into an empty folder and export again gives the same broker and the same files', async () => {
  const first = await following(undefined);
  for (const [name, input] of SET_UP) await first.call(name, input);
  const lee = ({ broker }) => broker.api.as({ name: 'lee', role: 'analyst' });
  await lee(first).call('subscriptions.put', {
    id: 'lees',
    text: '<subscription>\r\n<event topic="plant/temp"/></subscription>',
  });
  const [one, two] = [temporaryFolder(), temporaryFolder()];
  const exportOf = ({ dataDir }, ...args) => tocsinHere(['export', ...args, '--data', dataDir], { cwd: one });
  const { stdout } = await exportOf(first, one);
  const files = filesIn(one);
  expect(stdout.match(/^\w+(?==)/gm)).toEqual(Object.keys(SECRETS));
  for (const secret of Object.values(SECRETS)) expect(Object.values(files).join()).not.toContain(secret);
  const kinds = configurablesOf(FEATURES).filter(({ beside }) => !beside);
  expect(Object.keys(files)).toEqual(expect.arrayContaining(kinds.map(({ plural }) => `${plural}.xml`)));
  expect(files['tables/limits.csv'] ?? files['tables/~2/limits.csv']).toBe('machine,limit\npress-4,-9.5\n');
  expect(files['subscriptions/hot.test.yaml']).toBe('tests:\n  - { name: quiet, events: [], matches: [] }\n');
  expect(files['tocsin.xml']).toContain('<subscription id="lees" owner="lee"/>');

  for (const [name, value] of Object.entries(SECRETS)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  const config = join(one, 'tocsin.xml');
  const second = await following(config);
  await exportOf(second, two);
  expect(filesIn(two)).toEqual(files);
  // The files could agree and yet both lack something, so the brokers are compared too.
  const asked = [
    ...kinds.map(({ calls }) => [calls.list]),
    ['recipients.list', { business: 'acme' }],
    ['tables.get', { name: 'Limits' }],
  ];
  const lasting = (name, value) => (['revision', 'count', 'bytes'].includes(name) ? undefined : value);
  const stateOf = async ({ call }) =>
    JSON.parse(JSON.stringify(await Promise.all(asked.map((each) => call(...each))), lasting));
  expect(await stateOf(second)).toEqual(await stateOf(first));
  expect((await second.call('subscriptions.list')).map(({ state }) => state)).toEqual(['paused', 'running', 'running']);
  expect((await second.call('settings.get', { id: 'limits' })).values).toEqual({ maxKeys: 500, historyAge: '3d' });
  expect((await lee(second).call('configuration.owners', { kind: 'subscription' })).owners).toEqual([
    { key: 'hot', owner: 'file' },
    { key: 'lees', owner: 'file' },
  ]);
  await expect(lee(second).call('configuration.owners', { kind: 'recipient', business: 'main' })).rejects.toMatchObject(
    { status: 403 },
  );

  await second.call('subscriptions.delete', { id: 'hot' });
  await expect(exportOf(second, two)).rejects.toThrow(
    'replace or remove tocsin.xml, subscriptions/hot.test.yaml and subscriptions/hot.xml',
  );
  await exportOf(second, two, '--force');
  expect(Object.keys(filesIn(two))).not.toContain('subscriptions/hot.xml');

  // The broker that was exported hands it all over to the files, with no step and no conflict.
  await first.broker.stop();
  const again = await following(config, { dataDir: first.dataDir });
  expect(await again.call('configuration.status')).toMatchObject({
    error: undefined,
    overridden: [],
    history: [{ changes: [] }],
  });
});

const ANA = '<recipient id="ana" groups="ops"><address channel="email" to="ana@example.com"/></recipient>';
const HOOK = '<hook name="ci" topic="ci" secret="one"/>';

test('each thing says who owns it, and neither side overwrites the other without a word', async () => {
  const folder = '<subscriptions folder="s"/><limit name="maxKeys" value="100"/>';
  const { config, write } = folderOf(ANA + HOOK + folder, { 's/a.xml': 'A' });
  const { call, owners } = await following(config);
  await call('recipients.put', { id: 'bo' });
  expect([await owners('recipient'), await owners('hook'), await owners('subscription')]).toEqual([
    { ana: 'file', bo: 'console' },
    { ci: 'file' },
    { a: 'file' },
  ]);

  await call('recipients.put', { id: 'ana', addresses: [{ channel: 'email', to: 'ana@example.com', stopped: true }] });
  await call('hooks.put', { name: 'ci', topic: 'ci', secret: 'two' });
  await call('subscriptions.pause', { id: 'a' });
  expect(await call('settings.put', { id: 'limits', values: { maxKeys: 5, maxTopics: 9 } })).toMatchObject({
    inFile: ['maxKeys'],
    changed: ['maxKeys', 'maxTopics'],
  });
  expect((await call('configuration.status')).overridden).toEqual([
    'subscription a',
    'settings limits',
    'hook ci',
    'recipient ana',
  ]);
  expect((await owners('recipient')).ana).toBe('overridden');

  write(
    `${ANA.replace('groups', 'name="Ana" groups')}${HOOK}${folder.replace('100', '200')}<group name="ops" title="Ops"/>`,
  );
  await expect(call('configuration.apply')).rejects.toThrow('have changed settings limits and recipient ana.');
  await call('configuration.apply', { force: true });
  expect(await call('recipients.get', { id: 'ana' })).toMatchObject({ name: 'Ana', addresses: [{ stopped: true }] });
  expect((await call('settings.get', { id: 'limits' })).values).toEqual({ maxKeys: 200, maxTopics: 9 });
  for (const name of ['hook ci', 'subscription a']) await call('configuration.revert', { name });
  expect([
    (await call('configuration.status')).overridden,
    (await call('subscriptions.get', { id: 'a' })).state,
  ]).toEqual([[], 'running']);

  await call('groups.put', { name: 'ops', add: ['bo'] });
  write(ANA);
  await expect(call('configuration.apply')).rejects.toThrow(/tocsin\.xml:2:2: The recipient ana names the group ops/);
  write('');
  expect((await call('configuration.preview')).changes).toContainEqual({
    name: 'group ops',
    text: 'Delete the group ops, now used by recipient bo',
    conflict: true,
  });
  await call('configuration.apply', { force: true });
  expect([await owners('recipient'), await owners('hook')]).toEqual([{ bo: 'console' }, {}]);
});

test("an address that its channel spells anew as it starts is still the file's", async () => {
  const settings = { 'channel.email': { host: '127.0.0.1', from: 'plant@example.com' } };
  const { call, owners } = await following(folderOf(ANA.replace('ana@example.com', 'ana@EXAMPLE.com')).config, {
    settings,
  });
  await call('services.start', { id: 'channel.email' });
  expect([(await call('recipients.get', { id: 'ana' })).addresses[0].to, await owners('recipient')]).toEqual([
    'ana@example.com',
    { ana: 'file' },
  ]);
});

test('nothing that cannot come back is deleted by a change that would then fail', async () => {
  const [business, lee] = ['<business name="acme" accounts="lee kim"/>', '<account name="lee" role="analyst"/>'];
  const { config, write } = folderOf(business + lee);
  const { call, broker } = await following(config);
  await call('accounts.put', { name: 'kim' });
  await call('tokens.create', { name: 'lee' });
  await broker.api.as({ name: 'lee', role: 'analyst' }).call('subscriptions.put', { id: 'lees', text: 'A' });
  write('');
  await expect(call('configuration.apply', { force: true })).rejects.toThrow(
    'The business acme cannot be deleted while it has the account kim',
  );
  write(business.replace('lee ', ''));
  await expect(call('configuration.apply')).rejects.toThrow('The account lee owns the subscription lees');
  expect(await call('accounts.list')).toMatchObject([{ name: 'lee', tokens: [{}] }, { name: 'kim' }]);
  expect((await call('businesses.list'))[1].accounts).toEqual(['lee', 'kim']);
});

test('a fault is refused with its file, line and column, and all is as it was', async () => {
  const reads = (column) => `T [when v > lookup('t', k, '${column}')]`;
  const base = '<include file="in/more.xml"/><subscriptions folder="s"/>';
  const more = (text) => `<tocsin><table name="t" file="t.csv"/>\n${text}</tocsin>`;
  const { config, write, save, folder } = folderOf(base + HOOK, {
    'in/more.xml': more(''),
    'in/t.csv': 'k;a;b\nx;1,5;2\n',
    's/r.xml': reads('b'),
  });
  const { call } = await following(config);
  const before = await call('configuration.export');
  write(`${base}${HOOK.replace('topic="ci"', 'topic="other"')}<endpoint name="e" url="http://example.com"/>${ANA}`);
  for (const [text, words] of [
    ['<recipent id="a"/>', '2:2: <recipent> cannot stand here. Did you mean <recipient>?'],
    ['<recipient id="a" nmae="A"/>', '2:19: <recipient> has no attribute "nmae". Did you mean name?'],
    ['<recipient id="a" zone="Mars"/>', '2:19: zone is wrong: That is not a time zone'],
    ['<recipient id="a">\n  <address channel="email"/></recipient>', '3:4: <address> needs to'],
    ['<history topic="a" maxBytes="1 GB"/>', '2:20: maxBytes cannot be "1 GB"'],
    ['<hook name="h" topic="t" secret="${NOT_SET_ANYWHERE}"/>', '2:26: The environment variable NOT_SET_ANYWHERE'],
    ['<group name="g"/><group name="g"/>', '2:19: The group g is there twice'],
    ['<limit name="maxKeys" value="1"/>', '2:2: <limit> belongs in the main file'],
    ['<table name="u" file="none.csv"/>', '2:17: "none.csv" cannot be read'],
    [
      '<rota name="r" members="nobody" start="2026-01-05T09:00"/>',
      '2:2: The rota r cannot be stored. There is no recipient "nobody"',
    ],
  ]) {
    save('in/more.xml', more(text));
    await expect(call('configuration.apply')).rejects.toThrow(`more.xml:${words}`);
  }
  expect(await call('configuration.export')).toEqual(before);

  save('in/more.xml', more('<template name="t"><wording name="default" text="{% if %}"/></template>'));
  expect(await tocsinHere(['check', 'tocsin.xml'], { cwd: folder })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('more.xml:2:2: The template t cannot be stored'),
  });

  // A column can go in the same change as the last use of it.
  save('in/more.xml', more(''));
  save('in/t.csv', 'k,a\nx,1\n');
  await expect(call('configuration.apply')).rejects.toThrow(/more\.xml:1:10: The table t cannot be stored/);
  save('s/r.xml', reads('a'));
  await call('configuration.apply');
  expect((await call('tables.get', { name: 't' })).columns).toEqual(['k', 'a']);
});

test.each([
  ['apply="manual"', ' apply="manual"', () => {}],
  ['a conflict over a limit', '', (call) => call('settings.put', { id: 'limits', values: { maxKeys: 5 } })],
  ['a conflict over a subscription', '', (call) => call('subscriptions.put', { id: 'a', text: 'C' })],
])('a restart applies nothing that %s holds', async (_why, attributes, meanwhile) => {
  const main = (n) => `<subscriptions folder="s"/><limit name="maxKeys" value="${n}"/><type topic="t${n}"/>
    <service id="adapter.tuple"><setting name="rules.0.topic" value="t${n}"/><setting name="rules.0.fields.0" value="a"/></service>`;
  const { config, write, save } = folderOf(main(1), { 's/a.xml': 'A' }, attributes);
  const first = await following(config);
  await meanwhile(first.call);
  const before = await first.call('configuration.export');
  await first.broker.stop();
  write(`${main(2)}<service id="operator.xor" state="stopped"/>`);
  save('s/a.xml', 'B');
  const { call, logs, broker, dataDir } = await following(config, { dataDir: first.dataDir });
  expect(await call('configuration.export')).toEqual(before);
  expect(logs.join()).toMatch(attributes ? 'wait for an admin' : /was not applied.*overrides the configuration/);
  if (!attributes) return;
  await broker.stop();
  const told = await following(config, { dataDir, applyConfig: true });
  expect(await told.owners('type')).toEqual({ t2: 'file' });
});
