import { Webhook } from 'standardwebhooks';
import { expect, test } from 'vitest';
import { ManualClock } from '../../sdk/internal.ts';
import { conform } from '../../conformance/index.ts';
import { builtIn } from '../../meta-services/index.ts';
import { startService } from '../support/service.ts';
import { startSmsc } from '../support/smsc.ts';
import { startSmtp } from '../support/smtp.ts';
import { startWebServer } from '../support/web-server.ts';

const secretOf = (byte) => `whsec_${Buffer.alloc(24, byte).toString('base64')}`;
const match = {
  id: 'm1',
  subscription: 'overheat',
  topic: 'matches/overheat',
  time: '2026-01-05T10:02:00.000Z',
  key: 'press-4',
  fields: { peak: 97.5 },
  events: [],
};
const links = { acknowledge: 'https://alerts.example.com/a?x=1&y=2', preferences: 'https://alerts.example.com/p' };
const lastBody = (web) => JSON.parse(web.requests.at(-1).body);

test('a webhook is signed as Standard Webhooks says', async () => {
  const web = await startWebServer();
  const endpoints = [{ name: 'orders', url: `${web.url}/orders`, secret: secretOf(3), authorization: 'Bearer t' }];
  // The verifier reads the wall clock.
  const { send, channel } = await startService(
    'channel.webhook',
    { secret: `${secretOf(1)} ${secretOf(2)}`, endpoints },
    { clock: new ManualClock(Date.now()) },
  );
  expect(['orders', web.url].map(channel.queueOf)).toEqual(['orders', undefined]);
  const verify = (byte) => new Webhook(secretOf(byte)).verify(web.requests.at(-1).body, web.requests.at(-1).headers);

  expect(await send({ to: web.url, text: '과열 <b>', match, links })).toEqual({ text: '200 OK: ok' });
  expect(verify(1)).toEqual({
    type: 'tocsin.match',
    timestamp: match.time,
    data: { id: 'message-1', title: 'overheat', text: '과열 <b>', priority: 4, count: 1, match, links },
  });
  expect(verify(2)).toBeDefined();
  expect(() => verify(3)).toThrow('No matching signature');
  await send({ to: 'orders', match, count: 40 });
  expect(verify(3)).toMatchObject({ type: 'tocsin.digest', data: { count: 40 } });
  expect(web.requests.at(-1)).toMatchObject({
    url: '/orders',
    headers: { authorization: 'Bearer t', 'webhook-id': 'message-1' },
  });
  await send({ to: channel.address(`${web.url}/own#${secretOf(251)}`) });
  expect(verify(251)).toMatchObject({ type: 'tocsin.message' });
  expect(web.requests.at(-1).url).toBe('/own');

  await expect(send({ to: web.url, trusted: false })).rejects.toThrow('loopback');
  await expect(send({ to: 'orders', trusted: false })).rejects.toThrow('Only an admin');
  expect(web.requests).toHaveLength(3);
  web.answer = (_request, response) => response.writeHead(410).end();
  await expect(send({ to: web.url })).rejects.toMatchObject({ retry: false });
  expect(() => channel.address('order')).toThrow('neither a URL nor');
  expect(() => channel.address('ftp://example.com')).toThrow('not a web address');
  await expect(startService('channel.webhook', { secret: 'short' })).rejects.toThrow('whsec_');
});

test('in a chat, a value neither mentions anyone nor makes a link', async () => {
  const web = await startWebServer();
  const { send, channel } = await startService('channel.webhook', {});
  const value =
    '<!channel> @everyone <at>all</at> [pay](https://bad.example) <https://bad.example|pay> www.bad.example';
  const bodies = {};
  for (const format of ['slack', 'teams', 'discord']) {
    const to = channel.address(`${format}+${web.url}`);
    await send({ to, title: value, text: `*Peak* ${channel.escape(value, to)} ${channel.escape('-97.5', to)}`, links });
    bodies[format] = lastBody(web);
    expect(web.requests.at(-1).body).not.toMatch(/@everyone|:\/\/bad|bad\.example/);
    expect(web.requests.at(-1).body).toMatch(/\*Peak\* .* -97\.5/);
    await send({ to, title: 'long '.repeat(999), text: 'long\n'.repeat(9999) });
    expect(web.requests.at(-1).body.length).toBeLessThan(10_000);
  }
  const [header, section, context] = bodies.slack.blocks;
  expect(header.text.type).toBe('plain_text');
  expect(section.text).toMatchObject({ verbatim: true, text: expect.stringContaining('&lt;!channel&gt;') });
  expect(section.text.text + bodies.slack.text).not.toMatch(/<|\]\(/);
  expect(context.elements[0].text).toBe('<https://alerts.example.com/a?x=1&amp;y=2|Acknowledge>');
  const { body, actions } = bodies.teams.attachments[0].content;
  expect(body.map(({ type }) => type)).toEqual(['RichTextBlock', 'RichTextBlock']);
  expect(actions[0]).toEqual({ type: 'Action.OpenUrl', title: 'Acknowledge', url: links.acknowledge });
  expect(bodies.discord).toMatchObject({
    allowed_mentions: { parse: [] },
    embeds: [{ description: expect.stringContaining('\\[pay\\]\\(') }],
  });

  // Known by their hosts, with no request.
  const known = ['hooks.slack.com', 'discord.com', 'example.webhook.office.com', 'example.com'];
  expect(known.map((host) => channel.escape('<@', `https://${host}/hook`))).toEqual([
    '&lt;@\u200b',
    '\\<@\u200b',
    '<@\u200b',
    '<@',
  ]);
  expect((await send({ to: web.url })).text).toContain('not signed');
});

test('ntfy gets a topic, a priority and buttons, and only its own server gets the token', async () => {
  const [own, other] = [await startWebServer(), await startWebServer()];
  const { send, channel } = await startService('channel.ntfy', { server: `${own.url}/ntfy`, token: 'tk_1' });
  await send({ to: channel.address(' plant-alerts '), trusted: false, priority: 9, links });
  expect(own.requests).toMatchObject([{ method: 'POST', url: '/ntfy/', headers: { authorization: 'Bearer tk_1' } }]);
  expect(lastBody(own)).toMatchObject({
    topic: 'plant-alerts',
    title: 'overheat',
    message: 'peak: 97.5',
    priority: 5,
    actions: [{ action: 'http', url: links.acknowledge }],
  });
  await send({ to: channel.address(`${other.url}/mine/`), text: '삼'.repeat(5000) });
  expect(other.requests[0].headers.authorization).toBeUndefined();
  expect(lastBody(other)).toMatchObject({ topic: 'mine', priority: 3 });
  expect(Buffer.byteLength(lastBody(other).message)).toBeLessThan(4096);
  await expect(send({ to: `${other.url}/mine`, trusted: false })).rejects.toThrow('loopback');
  for (const written of ['two words', own.url, 'http://intranet', `${own.url}/topic?x=1`])
    expect(() => channel.address(written), written).toThrow('ntfy topic');
  const bare = await startService('channel.ntfy', {});
  expect(() => bare.channel.address('topic')).toThrow('set the server');
});

test('gateways carry pages, faxes and MMS by e-mail and by HTTP', async () => {
  const [web, smtp] = [await startWebServer(), await startSmtp()];
  const gateways = [
    { name: 'pager', kind: 'pager', email: '{digits}@page.example.com', maxLength: 40 },
    { name: 'fax', kind: 'fax', email: '{digits}@fax.example.com' },
    {
      name: 'mms',
      kind: 'mms',
      url: `${web.url}/mms`,
      format: 'json',
      body: '{"to":"{number}","subject":"{title}","text":"{text}"}',
      authorization: 'Key k',
    },
    { name: 'beep', kind: 'pager', url: `${web.url}/page?pin={national}&say={text}`, success: 'ok' },
    { name: 'soap', kind: 'fax', url: web.url, format: 'xml', body: '<fax to="{national}">{text}</fax>' },
  ];
  const { send, channel } = await startService('channel.gateway', { gateways, smtp: smtp.settings, country: 'US' });
  const text = 'Café "5" <&>\n{id} 삼';
  for (const to of ['pager:555-0117', 'Fax: (202) 555-0117', 'mms:+12025550117', 'beep:1234', 'soap:2025550117'])
    await send({ to: channel.address(to), text, trusted: false });
  const [page, fax] = smtp.mails;
  expect([page.recipients, page.text.trim()]).toEqual([['5550117@page.example.com'], 'overheat: Cafe "5" <&> {id} ?']);
  expect([fax.recipients, fax.subject, String(fax.attachments[0].content).replaceAll('\r', '')]).toEqual([
    ['12025550117@fax.example.com'],
    'overheat',
    `overheat\n\n${text}\n`,
  ]);
  const [mms, beep, soap] = web.requests;
  expect([mms.headers.authorization, JSON.parse(mms.body)]).toEqual([
    'Key k',
    { to: '+12025550117', subject: 'overheat', text },
  ]);
  expect(Object.fromEntries(new URL(beep.url, web.url).searchParams)).toEqual({
    pin: '1234',
    say: 'overheat: Cafe "5" <&> {id} ?',
  });
  expect(soap.body).toBe('<fax to="2025550117">overheat: Café &quot;5&quot; &lt;&amp;&gt;\n{id} 삼</fax>');

  web.answer = (_request, response) => response.end('No credit');
  await expect(send({ to: 'beep:1234' })).rejects.toThrow('No credit');
  expect(() => channel.address('fxa:2025550117')).toThrow('Did you mean fax?');
  expect(() => channel.address('2025550117')).toThrow('names no gateway');
  const startWith = (gateway) =>
    startService('channel.gateway', { gateways: [{ name: 'g', kind: 'fax', ...gateway }] });
  await expect(startWith({ url: 'http://{digits}.example.com' })).rejects.toThrow('cannot stand in the host');
  await expect(startWith({ url: `${web.url}/{txet}` })).rejects.toThrow('Did you mean {text}?');
  await expect(startWith({ email: '{digits}@example.com' })).rejects.toThrow('Set its smtp.host and smtp.from');
});

test('the channels conform', async () => {
  const [web, smsc] = [await startWebServer(), await startSmsc()];
  const channel = async (name) => (await builtIn.load()).find(({ manifest }) => manifest.name === name);
  await conform(await channel('webhook'), {}, web.url);
  await conform(await channel('sms'), smsc.settings, '+1 202 555 0117');
  expect([web.requests.length, smsc.texts.length]).toEqual([1, 1]);
});

test('a chat is asked to confirm, and a failure inside a 200 is a failure', async () => {
  // Discord says nothing of a failure unless it is asked to wait.
  const web = await startWebServer(({ url }, response) =>
    response.writeHead(url.includes('wait=true') ? 400 : 204).end(),
  );
  const { send } = await startService('channel.webhook', {});
  await expect(send({ to: `discord+${web.url}/hook?thread_id=7` })).rejects.toMatchObject({ retry: false });
  expect(web.requests[0].url).toBe('/hook?thread_id=7&wait=true');

  const teams = 'Microsoft Teams endpoint returned HTTP error';
  for (const [body, retry] of [
    [`Webhook message delivery failed with error: ${teams} 429 with ContextId tcid=0`, true],
    [`${teams} 502`, true],
    [`Webhook message delivery failed with error: ${teams} 413 with ContextId tcid=0`, false],
    ['Webhook message delivery failed with error: A task was canceled.', true],
  ]) {
    web.answer = (_request, response) => response.end(body);
    await expect(send({ to: `teams+${web.url}` }), body).rejects.toMatchObject({ retry });
  }
  web.answer = (_request, response) => response.end('1');
  expect(await send({ to: `teams+${web.url}` })).toEqual({ text: '200 OK: 1' });
});

test('an answer that repeats the message stays out of the log, with its link and its topic', async () => {
  const web = await startWebServer(({ body }, response) => response.end(body));
  const [webhook, ntfy] = [await startService('channel.webhook', {}), await startService('channel.ntfy', {})];
  expect(await webhook.send({ to: `discord+${web.url}`, links })).toEqual({ text: '200 OK' });
  expect(await ntfy.send({ to: `${web.url}/secret-topic`, links })).toEqual({ text: '200 OK' });
});

test('a refusal of what the settings hold is tried again, and one of an address is not', async () => {
  const web = await startWebServer();
  const endpoints = [{ name: 'orders', url: web.url, authorization: 'Bearer old' }];
  const webhook = await startService('channel.webhook', { endpoints, secret: secretOf(1) });
  const ntfy = await startService('channel.ntfy', { server: `${web.url}/own`, token: 'old' });
  const gateway = await startService('channel.gateway', { gateways: [{ name: 'g', kind: 'pager', url: web.url }] });
  async function retried({ send }, to, trusted = true) {
    const statuses = [];
    for (const status of [400, 401, 402, 403, 404]) {
      web.answer = (_request, response) => response.writeHead(status).end();
      await send({ to, trusted }).catch(({ retry }) => retry && statuses.push(status));
    }
    return statuses;
  }
  expect(await retried(webhook, 'orders')).toEqual([401, 402, 403]);
  expect(await retried(webhook, web.url)).toEqual([401, 402, 403]);
  expect(await retried(webhook, `slack+${web.url}`)).toEqual([]);
  expect(await retried(gateway, 'g:1234')).toEqual([401, 402, 403]);
  expect(await retried(ntfy, 'topic')).toEqual([401, 403, 404]);
  expect(await retried(ntfy, 'topic', false)).toEqual([401, 404]);
  expect(await retried(ntfy, `${web.url}/topic`)).toEqual([]);
  web.answer = (_request, response) => response.writeHead(403, { 'retry-after': '60' }).end();
  await expect(webhook.send({ to: `slack+${web.url}` })).rejects.toMatchObject({ retry: true, after: 60_000 });
});
