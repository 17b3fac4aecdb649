/** Plug-ins from outside the checkout, in the built broker. */
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect, onTestFinished, test } from 'vitest';
import { spawnTocsin, startTocsin } from '../../bench/support/tocsin.js';
import { folderWith } from '../cli/tocsin.ts';
import { temporaryFolder } from '../support/folder.ts';

async function broker(data = temporaryFolder()) {
  const started = await startTocsin(data);
  onTestFinished(() => started.stop('SIGKILL'));
  const { call } = started;
  return {
    ...started,
    data,
    load: (path) => call('POST', '/api/services', { path }),
    service: async (id) => (await call('GET', '/api/services')).find((each) => each.id === id),
    subscription: async (id) => (await call('GET', '/api/subscriptions')).find((each) => each.id === id),
  };
}

/** A copy of an example, with another version and any other changes to its text. */
function example(name, version = '1.0.0', edit = (text) => text) {
  const folder = temporaryFolder();
  cpSync(`examples/plugins/${name}`, folder, { recursive: true });
  for (const file of readdirSync(folder).map((each) => join(folder, each)))
    writeFileSync(file, edit(readFileSync(file, 'utf8').replaceAll('1.0.0', version)));
  return folder;
}

function pluginOf(start, manifest = {}) {
  const whole = { kind: 'collector', name: 'odd', version: '1', summary: '', runtimes: ['node'], ...manifest };
  return folderWith({
    'package.json': JSON.stringify({ name: 'odd', version: '1.0.0', type: 'module', tocsin: { main: 'index.js' } }),
    'index.js': `import fs from 'node:fs'; export default [{ manifest: ${JSON.stringify(whole)}, start: ${start} }];`,
  });
}

test('an operator is loaded, used, upgraded in mid-match, removed and brought back', async () => {
  const first = await broker();
  const source = example('rising');
  expect(await first.load(source)).toEqual({
    name: 'tocsin-example-rising',
    version: '1.0.0',
    services: ['operator.rising'],
  });
  rmSync(source, { recursive: true });
  expect((await first.call('GET', '/api/vocabulary')).tags.map(({ name }) => name)).toContain('rising');
  await first.call('PUT', '/api/subscriptions/s', '[durable true] rising(temp) [of v] [times 4]');
  await first.call('POST', '/events/temp', { v: 1 });

  await first.load(example('rising', '2.0.0'));
  await first.call('POST', '/events/temp', { v: 2 });
  const renamed = example('rising', '3.0.0', (text) =>
    text.replace("name: 'times'", "name: 'rises'").replace('{times:', '{rises:'),
  );
  await expect(first.load(renamed)).rejects.toThrow(
    /subscription s would not run on the new version.*no attribute "times"/,
  );
  expect(await first.service('operator.rising')).toMatchObject({ version: '2.0.0', state: 'running' });
  await first.call('POST', '/events/temp', { v: 3 });
  await first.stop('SIGKILL');

  const second = await broker(first.data);
  await second.call('POST', '/events/temp', { v: 4 });
  await expect(second.call('DELETE', '/api/plugins?name=tocsin-example-rising')).rejects.toThrow(
    'would break the subscription s',
  );
  await second.call('DELETE', '/api/plugins?name=tocsin-example-rising&force=true');
  expect(await second.subscription('s')).toMatchObject({
    state: 'suspended',
    reason: expect.stringContaining('operator.rising, which has been removed'),
  });
  expect(readdirSync(join(first.data, 'plugins'))).toEqual([]);
  await second.stop();

  const third = await broker(first.data);
  await third.load(example('rising'));
  await third.call('POST', '/events/temp', { v: 5 });
  const values = async () =>
    (await third.call('GET', '/api/subscriptions/s/matches')).matches.map(({ events }) =>
      events.map(({ data }) => data.v),
    );
  await expect.poll(values).toEqual([[1, 2, 3, 4, 5]]);
});

test('an icon with markup, or a sentence that cannot be filled in, is refused', async () => {
  const { load } = await broker();
  const edited = (from, to) => load(example('rising', '1.0.0', (text) => text.replace(from, to)));
  await expect(edited("icon: 'M", "icon: '<svg/>M")).rejects.toThrow('Give only the d of an SVG path');
  await expect(edited('{of}', '{off}')).rejects.toThrow('{off} is unknown');
  await expect(edited('{of}', '[{of}')).rejects.toThrow('Close each [');
});

test('a notifier is loaded from a tarball, used, upgraded and removed', async () => {
  const logs = temporaryFolder();
  const logging = (version) =>
    example('log-file', version, (text) => text.replace("'match-logs'", JSON.stringify(logs)));
  const cwd = logging('1.0.0');
  const tarball = join(cwd, execFileSync('npm', ['pack', '--silent'], { cwd, encoding: 'utf8' }).trim());
  const { call, load, service } = await broker();
  await load(tarball);
  await call('PUT', '/api/subscriptions/s', 'A ==> Notify { field [name n] [value n], log [name alarms] }');
  await call('POST', '/events/A', { n: 1 });
  await load(logging('2.0.0'));
  await call('POST', '/events/A', { n: 2 });
  await call('DELETE', '/api/plugins?name=tocsin-example-log-file&force=true');
  expect(readFileSync(join(logs, 'alarms.jsonl'), 'utf8').match(/"fields":\S+?}/g)).toEqual([
    '"fields":{"n":1}',
    '"fields":{"n":2}',
  ]);
  expect(await service('notifier.log-file')).toBeUndefined();
});

test('an interaction protocol is loaded, used, upgraded and removed under a connected client', async () => {
  const { call, load, ports } = await broker();
  const socket = connect(ports.native, '127.0.0.1');
  onTestFinished(() => void socket.destroy());
  const lines = createInterface(socket)[Symbol.asyncIterator]();
  const ask = async (message) => (
    socket.write(`${JSON.stringify({ id: 1, ...message })}\n`),
    JSON.parse((await lines.next()).value)
  );
  await ask({ type: 'hello', versions: [1] });
  await ask({ type: 'authenticate' });
  expect(await ask({ type: 'counter-open' })).toMatchObject({ type: 'error' });

  await load(example('counter'));
  expect(await ask({ type: 'counter-add', amount: 1 })).toMatchObject({ type: 'error', expected: ['counter-open'] });
  await ask({ type: 'counter-open', start: 40 });
  await ask({ type: 'counter-add', amount: 2 });
  expect(await ask({ type: 'counter-close', topic: 'total' })).toMatchObject({ total: 42 });

  await load(example('counter', '2.0.0', (text) => text.replace('start = 0', 'start = 100')));
  await ask({ type: 'counter-open' });
  expect(await ask({ type: 'counter-read' })).toMatchObject({ total: 100 });
  await call('DELETE', `/api/plugins?name=${(await call('GET', '/api/plugins'))[0].name}`);
  expect(await ask({ type: 'counter-read' })).toMatchObject({ type: 'error' });
  expect(await ask({ type: 'publish', topic: 'still/here' })).toMatchObject({ type: 'ok' });
});

test('the plug-in that the manual shows works', async () => {
  const folder = example('rising');
  writeFileSync(
    join(folder, 'index.js'),
    /```js\n([^]*?)```/.exec(readFileSync('docs/reference/plug-ins.md', 'utf8'))[1],
  );
  const { call, load } = await broker();
  await load(folder);
  await expect.poll(() => call('GET', '/api/topics?topic=tick')).toHaveLength(1);
});

test('a broken plug-in gives one clear error, and leaves the broker as it was', async () => {
  const { call, load, data } = await broker();
  await load(pluginOf('() => {}'));
  const state = async () => [
    (await call('GET', '/api/services')).map(({ id, state, version }) => [id, state, version]),
    await call('GET', '/api/plugins'),
  ];
  const before = await state();
  const tags = [{ name: 'seq', place: 'pattern', title: '', summary: '', attributes: [], children: { min: 1 } }];
  for (const [path, words] of [
    ['plugin', 'whole path'],
    [join(data, 'nothing'), 'no such file or folder'],
    [temporaryFolder(), 'no package.json'],
    [join(data, 'token'), 'neither a folder nor a tarball'],
    [folderWith({ 'package.json': '{"name": "a", "version": "1"}' }), 'Add "tocsin"'],
    [folderWith({ 'package.json': '{"name": "a", "version": "1", "tocsin": {"main": "a.js"}}' }), 'Build it first'],
    [pluginOf('() => {'), 'index.js cannot be run'],
    [pluginOf('() => {}', { kind: 'colector' }), 'manifest.kind'],
    [pluginOf('() => {}', { systems: ['aix'] }), 'runs only on aix'],
    [pluginOf('() => {}', { name: 'host' }), 'cannot have the id collector.host'],
    [pluginOf('() => {}', { kind: 'operator', tags }), 'the tag <seq>, which the language has'],
    [pluginOf('() => {}', { version: '2', dependencies: ['link.missing'] }), 'no service "link.missing"'],
    [pluginOf('() => { throw new Error("no luck") }', { version: '2' }), 'collector.odd failed to start: no luck'],
    [pluginOf('() => ({})', { kind: 'filter' }), 'lacks createIndex'],
  ]) {
    await expect(load(path)).rejects.toThrow(words);
  }
  expect(await state()).toEqual(before);
  expect(readdirSync(join(data, 'plugins'))).toHaveLength(1);
});

test('a plug-in that throws where nobody catches it is marked as failed, and the broker carries on', async () => {
  const { load, service } = await broker();
  await load(pluginOf('({ clock }) => void clock.after(1, () => { throw new Error("out of the blue") })'));
  await expect.poll(() => service('collector.odd')).toMatchObject({ state: 'failed', error: 'out of the blue' });
});

test('a plug-in that hung the broker as it started is left stopped, with the reason, until an admin starts it', async () => {
  const [trap, sprung] = ['trap', 'sprung'].map((name) => join(temporaryFolder(), name));
  const first = await broker();
  await first.load(
    pluginOf(
      `() => { if (fs.existsSync(${JSON.stringify(trap)})) { fs.writeFileSync(${JSON.stringify(sprung)}, ''); for (;;); } }`,
    ),
  );
  await first.stop();
  writeFileSync(trap, '');
  const hanging = spawnTocsin(first.data);
  onTestFinished(() => hanging.stop('SIGKILL'));
  await expect.poll(() => existsSync(sprung)).toBe(true);
  await hanging.stop('SIGKILL');

  await (await broker(first.data)).stop();
  const { service, call } = await broker(first.data);
  expect(await service('collector.odd')).toMatchObject({
    state: 'failed',
    error: expect.stringContaining('hung or ended while this was starting'),
  });
  rmSync(trap);
  expect(await call('POST', '/api/services/collector.odd/start')).toMatchObject({ state: 'running' });
});

test.each([
  ['hung', 'for (;;);'],
  ['ended', 'process.exit(3)'],
])('a plug-in that %s the broker as it ran is left stopped, with the reason', async (_how, code) => {
  const first = await broker();
  await first.load(
    pluginOf(
      `({ broker }) => void broker.openSession({ source: 'odd' }).subscribe({ topic: 'trap', receive() { ${code} } })`,
    ),
  );
  first.call('POST', '/events/trap', {}).catch(() => {});
  const [folder] = readdirSync(join(first.data, 'plugins'));
  // The file is there a moment before its text is.
  await expect.poll(() => readFileSync(join(first.data, 'plugins', folder, '.culprit'), 'utf8')).not.toBe('');
  await first.stop('SIGKILL');
  const { service, call } = await broker(first.data);
  expect(await service('collector.odd')).toMatchObject({
    state: 'failed',
    error: expect.stringContaining('while this was running'),
  });
  await call('POST', '/events/trap', {});
});

test('a detector that throws is marked as failed, and another takes over its subscriptions', async () => {
  const { call, load, service, subscription } = await broker();
  const machine = `{ load: () => [], save: (state) => state, accept() { throw new Error('lost'); } }`;
  await load(pluginOf(`() => ({ compile: () => (${machine}) })`, { kind: 'detector' }));
  await call('PUT', '/api/subscriptions/s', '(A; B) [within 1m]');
  await call('PUT', '/api/services/active/detector', { id: 'odd' });
  await call('POST', '/events/A', {});
  await expect.poll(() => service('detector.odd')).toMatchObject({ state: 'failed', error: 'lost' });
  for (const topic of 'AB') await call('POST', `/events/${topic}`, {});
  expect(await subscription('s')).toMatchObject({ state: 'running', counters: { matches: 1 } });
});
