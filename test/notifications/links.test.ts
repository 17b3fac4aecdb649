import { expect, test } from 'vitest';
import { INCOMING_TOPIC } from '../../sdk/internal.ts';
import { loaderOf, quiet, testBroker } from '../support/broker.ts';
import { startWebServer } from '../support/web-server.ts';
import { fakeChannel, reachingBroker, toolsFor, until } from './rig.ts';

const DAY = 86_400_000;
const post = (url, form = {}) => fetch(url, { method: 'POST', body: new URLSearchParams(form) });

async function mailing() {
  const mail = fakeChannel('mail', { html: true });
  const { api } = await testBroker({ loaders: [quiet, loaderOf(mail.factory)] });
  return async (html, url) =>
    (
      await api.call('templates.preview', {
        channel: 'mail',
        wordings: { default: { html } },
        match: { fields: { url } },
      })
    ).html.replace(/<p><a href="https:..example.com.*/, '');
}

test('no value makes a script or data address anywhere in HTML', async () => {
  const fill = await mailing();
  const places = [
    '<a href="@">x</a>',
    "<A HREF='@'>x</A>",
    '<a href=@>x</a>',
    '<a href="@" href="@">x</a>',
    '<img src="@">',
    '<img srcset="a.png 1x, @ 2x">',
    '<form action="@"><button formaction="@">x</button></form>',
    '<td background="@">x</td>',
    '<iframe src="@"></iframe><object data="@"></object><video poster="@"></video>',
    '<base href="@"><meta http-equiv="refresh" content="0; url=@">',
    '<svg><a xlink:href="@"><set attributeName="href" to="@"/></a></svg>',
    '<p style="background: url(@)">x</p><style>p { background: url("@") }</style>',
    '<!--[if mso]><v:roundrect href="@">x</v:roundrect><![endif]-->',
    '<a onclick="go(\'@\')">x</a><script>go("@")</script>',
  ];
  for (const url of ['javascript:payload', ' JaVa\tScript:payload', 'data:text/html,payload', 'file:payload'])
    for (const place of places
      .filter((each) => !/\s/.test(url) || /href="|src=/.test(each))
      .filter((each) => !/\s/.test(url) || !/ to=/.test(each)))
      expect(await fill(place.replaceAll('@', '{{ fields.url }}'), url), `${url} in ${place}`).not.toContain('payload');
  expect(await fill('<a href="java{{ fields.url | raw }}" id="a">x</a>', 'script&colon;go')).toBe(
    '<a href="" id="a">x</a>',
  );
  expect(await fill('<a href={{ fields.url }}>x</a>', 'a onclick=go')).toBe('<a href=a onclick="">x</a>');
});

test('all else in HTML stays as it was written', async () => {
  const fill = await mailing();
  const html = `<!doctype html><style>p > b { color: red }</style><TD width=5><a href="@">javascript: a guide</a>
<a href='mailto:a@example.com'>&nbsp;</a><a href="plant-app://press/4"><img src="data:image/png;base64,AAAA" alt="data: none"></a>`;
  expect(await fill(html.replace('"@"', '"{{ fields.url }}"'), 'https://example.org/?a=1&b=2')).toBe(
    html.replace('"@"', '"https://example.org/?a=1&amp;b=2"'),
  );
});

test('in a chat, a value is a link only to a usual scheme', async () => {
  const web = await startWebServer();
  const { call } = await reachingBroker();
  async function sent(format, text, url) {
    const match = { fields: { url } };
    await call('templates.test', {
      channel: 'webhook',
      to: `${format}+${web.url}`,
      wordings: { default: { text } },
      match,
    });
    return String(web.requests.at(-1).body);
  }
  for (const value of ['{{ fields.url }}', '{{ fields.url | raw }}']) {
    for (const url of ['javascript:go', 'DATA:text/html,x']) {
      expect(await sent('slack', `<${value}|Open> [Open](${value})`, url)).not.toMatch(/(<|\]\()(javascript|data):/i);
      expect(await sent('discord', `[Open](${value}) [Open](<${value}>)`, url)).not.toContain('](');
      expect(await sent('teams', `[Open](${value})`, url)).not.toMatch(/"TextBlock"|OpenUrl/);
    }
  }
  expect(await sent('slack', '<{{ fields.url | raw }}|Open>', 'https://example.org')).toContain(
    '<https://example.org|Open>',
  );
  expect(await sent('discord', '[Open]({{ fields.url | raw }})', 'https://example.org')).toContain(
    '[Open](https://example.org)',
  );
});

test("links that manage a recipient reach only that recipient's private addresses", async () => {
  const mail = fakeChannel('mail');
  const room = fakeChannel('room', { personal: undefined });
  const web = await startWebServer();
  const settings = {
    'channel.webhook': { endpoints: [{ name: 'ops', url: web.url }] },
    'channel.ntfy': { server: web.url },
  };
  const started = await testBroker({ settings, loaders: [quiet, loaderOf(mail.factory, room.factory)] });
  const { call, person, settle } = toolsFor(started);
  await call('offers.put', { number: 1, title: 'Fires', text: 'fire' });
  const choices = [{ offer: 1, values: {} }];
  await person('one', ['mail:own', 'mail:team', 'room:lobby', 'webhook:ops', 'ntfy:plant'], { use: 'all', choices });
  await person('two', ['mail:team']);
  await started.publish('fire');
  await until(() => [mail.sent.length, room.sent.length, web.requests.length]).toEqual([2, 1, 2]);
  const linksAt = (address) => mail.sent.find(({ to }) => to === address).links;
  expect(linksAt('own')).toMatchObject({ preferences: expect.any(String), unsubscribe: expect.any(String) });
  expect(JSON.stringify([room.sent, web.requests.map(({ body }) => String(body))])).not.toContain('/my/');
  expect(linksAt('team').preferences).toBeUndefined();
  await post(linksAt('team').unsubscribe);
  expect(await call('recipients.get', { id: 'one' })).toMatchObject({ choices, addresses: { 1: { stopped: true } } });

  await room.session.publish({
    topic: INCOMING_TOPIC,
    data: { channel: 'room', from: 'lobby', to: '1', text: 'LINK' },
  });
  await settle();
  expect(room.sent.at(-1).text).toContain('There is no page');
});

async function adding() {
  const rig = await reachingBroker();
  await rig.call('businesses.put', { name: 'main', ownChannels: ['pager'] });
  await rig.person('one', ['chat:own'], { use: 'all' });
  await rig.alarm('fire', '<send to="one" digest="off"/>');
  const { url } = await rig.call('recipients.link', { id: 'one' });
  async function act(action, to) {
    const { status } = await post(url, { do: action, channel: 'pager', to });
    await rig.settle();
    return status;
  }
  const addresses = async () => (await rig.call('recipients.get', { id: 'one' })).addresses.map(({ to }) => to);
  return { ...rig, page: url, act, addresses, lastLink: () => /http\S+/.exec(rig.pager.sent.at(-1).text)[0] };
}

test('an address that a recipient adds gets only a confirmation, until that is answered by a POST', async () => {
  const { act, addresses, lastLink, page, pager, publish, settle, log } = await adding();
  expect(await act('add', 'new')).toBe(200);
  const link = lastLink();
  expect(await (await fetch(page)).text()).toContain('Not confirmed');
  const asked = await (await fetch(link)).text();
  expect([asked.includes('Confirm this address?'), asked.includes('/my/')]).toEqual([true, false]);
  expect((await post(link.replace(/.(?=.{5}$)/, (letter) => (letter === 'A' ? 'B' : 'A')))).status).toBe(403);
  expect(await act('stop', 'new')).toBe(404);
  await publish('fire', { k: 1 });
  await settle();
  expect([await addresses(), pager.sent.length]).toEqual([['own'], 1]);
  expect(JSON.stringify(await log())).not.toContain(link.split('/').at(-1));

  expect(await (await post(link)).text()).toContain('The address is confirmed');
  await publish('fire', { k: 2 });
  await until(() => pager.sent.at(-1)).toMatchObject({ to: 'new', trusted: false, match: { key: '2' } });
  await act('remove', 'new');
  expect([(await post(link)).status, await addresses()]).toEqual([404, ['own']]);
});

test('confirmations run out, and are limited for each address and each recipient', async () => {
  const { act, addresses, lastLink, pager, clock } = await adding();
  for (const status of [200, 200, 200, 429]) expect(await act('add', 'new')).toBe(status);
  const link = lastLink();
  for (let n = 0; n < 8; n++) {
    expect(await act('add', `other-${n}`)).toBe(n < 7 ? 200 : 429);
    await act('remove', `other-${n}`);
  }
  expect(pager.sent).toHaveLength(10);
  clock.jump(DAY);
  expect((await post(link)).status).toBe(404);
  await act('add', 'new');
  await post(lastLink());
  expect(await addresses()).toEqual(['own', 'new']);
});
