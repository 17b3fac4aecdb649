import { cpSync, mkdirSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startTocsin } from '../../bench/support/tocsin.js';
import { defineService, z } from '../../sdk/internal.ts';
import { expectRefusal, tocsin } from '../cli/tocsin.ts';
import { block } from '../docs/pages.ts';
import { loaderOf, quiet, testBroker } from '../support/broker.ts';
import { temporaryFolder } from '../support/folder.ts';

const PAIR = '<subscription><seq within="1h"><event topic="A"/><event topic="B"/></seq></subscription>';
const FOLDER = '<subscriptions folder="subscriptions"/>';

function files(inner, subscriptions = {}, attributes = '') {
  const folder = temporaryFolder();
  const config = join(folder, 'tocsin.xml');
  const pathOf = (id) => join(folder, 'subscriptions', `${id}.xml`);
  const write = (text) => writeFileSync(config, `<tocsin${attributes}>\n${text}\n</tocsin>`);
  const save = (id, text) => (text === undefined ? rmSync(pathOf(id)) : writeFileSync(pathOf(id), text));
  mkdirSync(dirname(pathOf('')));
  write(inner);
  for (const [id, text] of Object.entries(subscriptions)) save(id, text);
  return { config, write, save };
}

/** A broker with two more services, which note their starts and refuse a word that begins with "bad". */
async function configured(config, options = {}) {
  const [starts, logs] = [[], []];
  const settings = z.strictObject({
    word: z.string().default(''),
    deep: z.strictObject({ count: z.int() }).optional(),
  });
  const service = (name) =>
    defineService({
      manifest: { kind: 'link', name, version: '1', summary: '', runtimes: ['node'], settings, startsStopped: true },
      start(context) {
        if (context.settings.word.startsWith('bad')) throw new Error(`${context.settings.word} was refused`);
        starts.push({ name, ...context.settings });
      },
    });
  const started = await testBroker({
    config,
    loaders: [quiet, loaderOf(service('a'), service('b'))],
    log: ({ message }) => logs.push(message),
    ...options,
  });
  const { api, clock } = started;
  const status = () => api.call('configuration.status', {});
  return {
    ...started,
    starts,
    logs,
    status,
    apply: (force = false) => api.call('configuration.apply', { force }),
    running: async () =>
      (await api.call('services.list', {})).filter(({ state }) => state === 'running').map(({ id }) => id),
    ids: async () => (await api.call('subscriptions.list', {})).map(({ id }) => id),
    /** Lets seconds pass until the status is so. */
    settles: (wanted) => expect.poll(() => (clock.advance(1000), status())).toMatchObject(wanted),
  };
}

test('settings, variables, systems, order, limits and subscriptions hold from the start', async () => {
  vi.stubEnv('WORD', '007');
  onTestFinished(() => void vi.unstubAllEnvs());
  const { config } = files(
    `<variable name="COUNT" default="3"/> <limit name="maxEventBytes" value="500"/> ${FOLDER}
     <service id="link.a" after="link.b"><setting name="word" value="\${WORD}"/><setting name="deep.count" value="\${COUNT}"/></service>
     <service id="link.b"><setting name="word" value="\${UNSET:-12}"/><setting name="word" value="no" os="windows"/></service>
     <service id="filter.bdd" active="true"/> <listener protocol="udp" state="stopped"/>`,
    { pair: PAIR },
  );
  const { starts, api, broker, publish, ids } = await configured(config);
  expect(starts).toEqual([
    { name: 'b', word: '12' },
    { name: 'a', word: '007', deep: { count: 3 } },
  ]);
  expect((await api.call('services.list', {})).find(({ id }) => id === 'filter.bdd').active).toBe(true);
  expect([broker.ports.udp, await ids()]).toEqual([undefined, ['pair']]);
  await expect(publish('A', 'x'.repeat(500))).rejects.toMatchObject({ status: 413 });
});

test('a flag that replaces a nested setting is blamed for what it leaves out', async () => {
  const tls = '<setting name="tls.cert" value="c.pem"/><setting name="tls.key" value="k.pem"/>';
  const settings = { 'protocol.http': { tls: { port: 0 } } };
  await expect(configured(files(`<service id="protocol.http">${tls}</service>`).config, { settings })).rejects.toThrow(
    /tls.cert .* A flag or the console sets tls/,
  );
});

test('a minimal configuration runs only what it names', async () => {
  const { config } = files('<listener protocol="http"/><service id="filter.gough"/>', {}, ' services="named"');
  const { running, put } = await configured(config);
  expect(await running()).toEqual(['filter.gough', 'protocol.http']);
  await expect(put('s', 'A')).rejects.toThrow('notifier.push');
});

test('a changed file applies by itself, as a difference', async () => {
  const services = (word) =>
    `${FOLDER}<service id="link.a"><setting name="word" value="${word}"/></service><service id="link.b"/>`;
  const { config, write, save } = files(services('one'), { pair: PAIR, gone: PAIR });
  const { starts, publish, matches, settles, ids } = await configured(config);
  await publish('A');
  write(services('two'));
  save('pair', PAIR.replace('1h', '2h'));
  save('gone', undefined);
  await settles({ history: [{ version: 2 }, {}] });
  await publish('B');
  expect([starts.map(({ name, word }) => name + word), await ids(), (await matches('pair')).length]).toEqual([
    ['aone', 'b', 'atwo'],
    ['pair'],
    1,
  ]);
});

test.each([
  ['<service id="link.a"', 'Malformed XML'],
  ['<servise id="link.a"/>', 'Did you mean <service>?'],
  ['<service id="link.c"/>', 'There is no service "link.c"'],
  ['<service id="link.a" after="link.b"/><service id="link.b" after="link.a"/>', 'link.a → link.b → link.a'],
  ['<service id="link.a" after="link.b"/><service id="link.b" state="stopped"/>', 'which is set to be stopped'],
  ['<service id="link.a"><setting name="wrod" value="x"/></service>', 'Did you mean word?'],
  [
    '<service id="link.a"><setting name="deep.count" value="many"/></service>',
    'deep.count of the settings of link.a is wrong',
  ],
  ['<service id="link.a"><setting name="word" value="${NOT_SET_ANYWHERE}"/></service>', 'NOT_SET_ANYWHERE is not set'],
  ['<limit name="maxKey" value="1"/>', 'Did you mean maxKeys?'],
  ['<library path="nowhere"/>', '"nowhere" cannot be read'],
])('%s is refused in its place, and nothing changes', async (inner, words) => {
  const { config, write } = files('<service id="link.a"/>');
  const { apply, running } = await configured(config);
  const before = await running();
  write(inner);
  await expect(apply()).rejects.toMatchObject({
    message: expect.stringContaining(words),
    extras: { line: expect.any(Number) },
  });
  expect(await running()).toEqual(before);
});

test('when a late step fails, the earlier ones are undone', async () => {
  const first = `${FOLDER}<service id="link.a"><setting name="word" value="one"/></service>`;
  const { config, write, save } = files(first, { pair: PAIR });
  const { apply, running, starts, ids, settles } = await configured(config);
  const before = await running();
  write(`${first.replace('one', 'two')}<service id="link.b"/>`);
  save('added', PAIR);
  save('wrong', '<subscription>\n<evnt/></subscription>');
  await expect(apply()).rejects.toThrow(/wrong\.xml:2:2: There is no tag <evnt>/);
  expect([await running(), await ids(), starts.at(-1).word]).toEqual([before, ['pair'], 'one']);

  save('wrong', undefined);
  write(`${first}<service id="detector.automaton" state="stopped"/>`);
  await expect(apply()).rejects.toThrow('detector.automaton');
  write(first.replace('one', 'bad'));
  await settles({ error: expect.stringContaining('bad was refused'), history: [{ version: 1 }] });
  expect([await running(), await ids(), starts.at(-1).word]).toEqual([before, ['pair'], 'one']);
});

test('the console and the file never overwrite each other without a word', async () => {
  const { config, save } = files(`${FOLDER}<service id="link.a"/>`, { pair: PAIR }, ' apply="manual"');
  const first = await configured(config);
  await first.put('pair', 'C');
  await first.api.call('services.stop', { id: 'link.a' });
  save('other', PAIR);
  await first.apply();
  expect((await first.status()).overridden).toEqual(['service link.a', 'subscription pair']);
  save('pair', PAIR.replace('1h', '2h'));
  await first.broker.stop();

  const { api, apply, running } = await configured(config, { dataDir: first.dataDir });
  const shorthand = async () => (await api.call('subscriptions.get', { id: 'pair' })).shorthand;
  expect([await shorthand(), (await running()).includes('link.a')]).toEqual(['C', false]);
  expect((await api.call('configuration.preview', {})).changes).toEqual([
    { name: 'subscription pair', text: 'Change the subscription pair', conflict: true },
  ]);
  await expect(apply()).rejects.toMatchObject({ status: 409 });
  await apply(true);
  expect(await shorthand()).toBe('(A; B) [within 2h]');
});

test('naming a service that the console has changed is a conflict too', async () => {
  const { config, write } = files('');
  const { api, apply, status, running } = await configured(config);
  await api.call('services.stop', { id: 'operator.xor' });
  await api.call('services.activate', { kind: 'filter', id: 'gough' });
  write('<service id="operator.xor"/><service id="filter.bdd" active="true"/><service id="link.a"/>');
  await expect(apply()).rejects.toThrow('changed service operator.xor and active filter.');
  expect((await status()).error).toContain('operator.xor');
  expect(await running()).not.toContain('operator.xor');
  await apply(true);
  expect(await running()).toEqual(expect.arrayContaining(['operator.xor', 'link.a']));
});

test('a rollback holds, over a restart too, until the files change', async () => {
  const { config, save } = files(FOLDER, { old: PAIR });
  const first = await configured(config);
  save('old', undefined);
  save('new', PAIR);
  await first.apply();
  await first.api.call('configuration.rollback', { version: 1 });
  await first.broker.stop();
  const { ids, settles } = await configured(config, { dataDir: first.dataDir });
  expect(await ids()).toEqual(['old']);
  save('newer', PAIR);
  await settles({ history: [{ version: 4 }, {}, {}, {}] });
  expect(await ids()).toEqual(['new', 'newer']);
});

test('a secret is never shown, logged or stored', async () => {
  vi.stubEnv('LINK_PASSWORD', 'bad-hunter2');
  onTestFinished(() => void vi.unstubAllEnvs());
  const setting = '<setting name="word" value="${LINK_PASSWORD}"/>';
  const { config, write } = files(`<service id="link.a" state="stopped">${setting}</service>`);
  const { api, logs, settles, status, broker, dataDir } = await configured(config);
  const refusal = await api.call('services.start', { id: 'link.a' }).catch(({ message }) => message);
  write(`<service id="link.b">${setting}</service>`);
  await settles({ error: expect.stringContaining('(hidden) was refused') });
  const told = JSON.stringify([
    refusal,
    logs,
    await status(),
    await api.call('services.list', {}),
    await api.call('configuration.preview', {}),
  ]);
  await broker.stop();
  expect(told + readdirSync(dataDir).map((file) => readFileSync(join(dataDir, file), 'latin1'))).not.toContain(
    'hunter2',
  );
});

test('a library brings its tags to the subscriptions beside it, and goes with its line', async () => {
  const rising = '<subscription><rising of="v"><event topic="A"/></rising></subscription>';
  const { config, write, save } = files(`<library path="${resolve('examples/plugins/rising')}"/>${FOLDER}`, { rising });
  const { call, stop } = await startTocsin(temporaryFolder(), ['--config', config]);
  onTestFinished(() => stop());
  expect(await call('GET', '/api/subscriptions')).toMatchObject([{ id: 'rising', state: 'running' }]);
  save('rising', undefined);
  write(FOLDER);
  await call('POST', '/api/configuration/apply');
  expect(await call('GET', '/api/plugins')).toEqual([]);
});

test('a library that is in use can move, and stays when its removal is refused', async () => {
  const [first, second] = [resolve('examples/plugins/rising'), join(temporaryFolder(), 'rising')];
  cpSync(first, second, { recursive: true });
  const rising = '<subscription><rising of="v"><event topic="A"/></rising></subscription>';
  const { config, write, save } = files(`<library path="${first}"/>${FOLDER}`, { rising }, ' apply="manual"');
  const { call, stop } = await startTocsin(temporaryFolder(), ['--config', config]);
  onTestFinished(() => stop());
  const now = () => Promise.all([call('GET', '/api/plugins'), call('GET', '/api/subscriptions')]);
  const inUse = [[{ services: ['operator.rising'] }], [{ id: 'rising', state: 'running' }]];

  write(`<library path="${second}"/>${FOLDER}`);
  await call('POST', '/api/configuration/apply');
  expect(await now()).toMatchObject(inUse);

  write(FOLDER);
  expect((await call('POST', '/api/configuration/preview')).changes[0].text).toContain('now used by rising');
  await expect(call('POST', '/api/configuration/apply')).rejects.toThrow('rising would stop running');
  expect(await now()).toMatchObject(inUse);

  save('rising', undefined);
  await call('POST', '/api/configuration/apply');
  expect(await now()).toEqual([[], []]);
});

test("the command line checks the manual's example, and refuses to serve a broken one", async () => {
  const { config, write, save } = files('', { pair: PAIR });
  writeFileSync(config, block('admin', '<subscriptions folder').body);
  expect(await tocsin(['check', config])).toMatchObject({ status: 0, stderr: '' });
  save('pair', '<subscription><evnt/></subscription>');
  expectRefusal(await tocsin(['check', config]), 1, /pair\.xml:1:16: There is no tag/);
  write('<listener protocol="mqt"/>');
  expectRefusal(
    await tocsin(['serve', '--data', temporaryFolder(), '--config', config]),
    1,
    /tocsin\.xml:2:11: .*Did you mean protocol\.mqtt/,
  );
});
