import { expect, onTestFinished, test } from 'vitest';
import { startTocsin } from '../../bench/support/tocsin.js';
import { temporaryFolder } from '../support/folder.ts';
import { startSmsc } from '../support/smsc.ts';
import { startSmtp } from '../support/smtp.ts';
import { startWebServer } from '../support/web-server.ts';

// Their libraries load at first use, and a bundle can get that wrong where the source does not.
test('the built broker sends on every channel, and polls', async () => {
  const [smsc, smtp] = [await startSmsc(), await startSmtp()];
  const web = await startWebServer((_request, response) => response.end('symbol,price\nACME,105\n'));
  const broker = await startTocsin(temporaryFolder());
  onTestFinished(() => broker.stop());
  const set = (id, values) => broker.call('PUT', `/api/settings/${id}`, { values });
  for (const [channel, to, values] of [
    ['sms', '+1 202 555 0117', smsc.settings],
    ['email', 'on-call@example.com', smtp.settings],
    ['webhook', 'chat', { endpoints: [{ name: 'chat', url: `${web.url}/chat`, format: 'slack' }] }],
    ['ntfy', 'alerts', { server: `${web.url}/ntfy` }],
    ['gateway', '1234', { gateways: [{ name: 'pager', kind: 'pager', url: `${web.url}/{digits}` }] }],
  ]) {
    await set(`channel.${channel}`, values);
    await broker.call('POST', `/api/services/channel.${channel}/start`);
    expect(await broker.call('POST', '/api/messages/test', { channel, to })).toMatchObject({
      attempts: [{ outcome: 'sent' }],
    });
  }
  expect([smsc.texts.length, smtp.mails.length, web.requests.map(({ url }) => url)]).toEqual([
    1,
    1,
    ['/chat', '/ntfy/', '/1234'],
  ]);
  await set('collector.poll', { polls: [{ url: web.url, topic: 'quotes' }] });
  await expect.poll(async () => (await broker.call('GET', '/api/events?topic=quotes')).events).toHaveLength(1);
});
