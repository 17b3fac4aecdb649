import { execFileSync } from 'node:child_process';
import { expect, onTestFinished, test } from 'vitest';
import { startTocsin } from '../../bench/support/tocsin.js';
import { temporaryFolder } from '../support/folder.ts';
import { findProgram, needs } from '../support/needs.ts';
import { startSmsc } from '../support/smsc.ts';
import { startWebServer } from '../support/web-server.ts';
import { folderWith } from '../cli/tocsin.ts';
import { until } from './rig.ts';

const [PHONES, HOOKS, WINDOW] = [1600, 40, 10];

async function addPhones(broker) {
  const rows = Array.from({ length: PHONES }, (_, n) => `r${n},+1202555${1000 + n},all\n`);
  await broker.call('POST', '/api/recipients', `id,sms,groups\n${rows.join('')}`);
}

test('with a channel down for a while and two kills, every notification arrives, and a repeat has the same id', async () => {
  const smsc = await startSmsc({ state: null });
  const web = await startWebServer((_request, response) => response.writeHead(503).end());
  const settings = { host: '127.0.0.1', port: smsc.port, systemId: 'tocsin', password: 'secret', window: WINDOW };
  const tags = Object.entries(settings).map(([name, value]) => `<setting name="smpp.${name}" value="${value}"/>`);
  const config = `${folderWith({ 'tocsin.xml': `<tocsin><service id="channel.sms">${tags.join('')}</service><service id="channel.webhook"/></tocsin>` })}/tocsin.xml`;
  const data = temporaryFolder();
  let broker = await startTocsin(data, ['--config', config]);
  onTestFinished(() => broker.stop('SIGKILL'));
  const restart = async () => {
    await broker.stop('SIGKILL');
    broker = await startTocsin(data, ['--config', config]);
  };
  await addPhones(broker);
  for (let n = 0; n < HOOKS; n++)
    await broker.call('PUT', `/api/recipients/h${n}`, {
      addresses: [{ channel: 'webhook', to: `${web.url}/${n}` }],
      groups: ['all'],
    });
  await broker.call('PUT', '/api/subscriptions/s', 'news ==> Notify { send [to all] }');

  // The first kill comes while the match is being fanned out, with the webhooks down.
  smsc.answer = ({ command }) =>
    void (command === 'submit_sm' && smsc.texts.length === 5 && broker.child.kill('SIGKILL'));
  await broker.call('POST', '/events/news', {});
  await broker.exited;
  await restart();
  await until(() => web.requests.length).toBeGreaterThanOrEqual(HOOKS);

  // The second comes when a webhook has been taken, and not yet answered.
  const taken = [];
  web.answer = ({ url, headers }, response) => {
    if (taken.push({ url, id: headers['webhook-id'] }) === 10) broker.child.kill('SIGKILL');
    response.end();
  };
  await broker.exited;
  await restart();
  await until(async () =>
    (await broker.call('GET', '/api/channels')).every(({ waiting, dead }) => !waiting && !dead),
  ).toBe(true);

  expect(new Set(smsc.texts.map(({ to }) => to)).size).toBe(PHONES);
  // In flight is what the channel has, and what it has answered while the disk has yet to hear of it.
  expect(smsc.texts.length - PHONES).toBeLessThanOrEqual(2 * 5 * WINDOW);
  expect(new Set(taken.map(({ url }) => url)).size).toBe(HOOKS);
  expect(taken.length).toBeGreaterThan(HOOKS);
  expect(new Set(web.requests.map(({ url, headers }) => `${url} ${headers['webhook-id']}`)).size).toBe(HOOKS);
  expect(new Set(taken.map(({ id }) => id)).size).toBe(HOOKS);
  expect((await broker.call('GET', '/api/inbox')).items).toMatchObject([{ notified: PHONES + HOOKS }]);
});

test('a fan-out that meets a full disk waits for room, and then reaches each recipient once', async (context) => {
  const prlimit = findProgram('prlimit');
  needs(context, prlimit, 'prlimit');
  const smsc = await startSmsc({ state: null });
  const broker = await startTocsin(temporaryFolder());
  onTestFinished(() => broker.stop('SIGKILL'));
  const limitFiles = (bytes) => execFileSync(prlimit, ['--pid', `${broker.pid}`, `--fsize=${bytes}:unlimited`]);
  const smpp = { ...smsc.settings.smpp, window: WINDOW };
  await broker.call('PUT', '/api/settings/channel.sms', { values: { smpp } });
  await broker.call('POST', '/api/services/channel.sms/start');
  await addPhones(broker);
  await broker.call('PUT', '/api/subscriptions/s', 'news ==> Notify { send [to all] }');

  let full = false;
  smsc.answer = ({ command }) => {
    if (command === 'submit_sm' && !full) full = Boolean(limitFiles(0));
  };
  await broker.call('POST', '/events/news', {});
  await until(() => full).toBe(true);
  await expect(broker.call('PUT', '/api/recipients/late', {})).rejects.toThrow('The disk refuses writes');
  // Nothing goes out unrecorded, beyond what was in flight: a crash now would repeat it all.
  expect(smsc.texts.length).toBeLessThanOrEqual(5 * WINDOW);
  await until(async () => (await broker.call('GET', '/api/alarms')).alarms).toMatchObject([{ key: 'disk' }]);

  limitFiles('unlimited');
  await until(() => smsc.texts.length).toBeGreaterThanOrEqual(PHONES);
  await until(async () => (await broker.call('GET', '/api/channels')).every(({ waiting }) => !waiting)).toBe(true);
  expect([smsc.texts.length, new Set(smsc.texts.map(({ to }) => to)).size]).toEqual([PHONES, PHONES]);
}, 30_000);
