import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { startTocsin } from '../../bench/support/tocsin.js';
import { soon, startNats } from '../support/cluster.ts';
import { temporaryFolder } from '../support/folder.ts';
import { connectMqtt } from '../support/mqtt.ts';
import { findProgram, needs } from '../support/needs.ts';
import { startWebServer } from '../support/web-server.ts';

const HOOKS = 150;

test('a schedule and a notification run once, and a steward that thaws repeats only what was in flight', async (context) => {
  const nats = await startNats(context);
  const start = async () => {
    const node = await startTocsin(temporaryFolder(), ['--cluster', nats.address, '--lease', '1.5']);
    onTestFinished(() => node.stop('SIGKILL'));
    return node;
  };
  const [steward, second, third] = [await start(), await start(), await start()];
  const web = await startWebServer();
  await third.call('POST', '/api/services/channel.webhook/start');
  await third.call('PUT', '/api/settings/collector.schedule', {
    values: { schedules: [{ topic: 'tick', cron: '* * * * * *' }] },
  });
  await third.call('POST', '/api/services/collector.schedule/start');
  const listener = await connectMqtt(third);
  await listener.subscribeAsync('tick');
  for (let n = 0; n < HOOKS; n++)
    await second.call('PUT', `/api/recipients/h${n}`, {
      addresses: [{ channel: 'webhook', to: `${web.url}/${n}` }],
      groups: ['all'],
    });
  await second.call('PUT', '/api/subscriptions/s', 'news ==> Notify { send [to all] }');

  // It is frozen with some sends unanswered, and many more that it has read and not begun.
  const unanswered = [];
  web.answer = (_request, response) => unanswered.push(response);
  await third.call('POST', '/events/news', {});
  await soon(() => unanswered.length).toBeGreaterThan(0);
  await soon(async () => (await third.call('GET', '/api/inbox')).items).toMatchObject([{ notified: HOOKS }]);
  steward.child.kill('SIGSTOP');
  web.answer = (_request, response) => response.end();
  const ids = () => new Set(web.requests.map(({ url, headers }) => `${url} ${headers['webhook-id']}`));
  await soon(() => ids().size).toBe(HOOKS);
  await soon(async () => (await third.call('GET', '/api/channels')).every(({ waiting }) => !waiting)).toBe(true);
  const [sent, inFlight] = [web.requests.length, unanswered.length];
  expect(inFlight).toBeLessThan(HOOKS / 2);
  expect(sent).toBeLessThanOrEqual(HOOKS + inFlight);

  for (const response of unanswered) response.end();
  steward.child.kill('SIGCONT');
  await soon(() => steward.call('GET', '/api/inbox').catch(String)).toMatchObject({ items: [{ notified: HOOKS }] });
  const heard = listener.got.length;
  await soon(() => listener.got.length).toBeGreaterThan(heard + 1);
  expect([web.requests.length, ids().size]).toEqual([sent, HOOKS]);
  expect(new Set(listener.got).size).toBe(listener.got.length);
});

test('the example starts a cluster, and a match comes of events at three nodes', async (context) => {
  needs(context, findProgram('nats-server'), 'nats-server');
  const { stdout } = await promisify(execFile)(process.execPath, ['examples/cluster/run.js', '--once']);
  expect(stdout).toContain('A match for 192.0.2.7, from 3 simulated events at 3 nodes.');
});
