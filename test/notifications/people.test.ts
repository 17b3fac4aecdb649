import { expect, test } from 'vitest';
import { ALERTING_CALLS } from '../../broker/features/alerting/api/index.ts';
import { INCOMING_TOPIC } from '../../sdk/internal.ts';
import { CALLS } from '../support/calls.ts';
import { startWebServer } from '../support/web-server.ts';
import { reachingBroker, toolsFor, until } from './rig.ts';

const OFFER = {
  ...{
    number: 101,
    title: 'Stock <alert>',
    text: '[by stock] quotes',
    when: 'key = param.stock AND move >= param.percent',
  },
  parameters: [{ name: 'stock' }, { name: 'percent', type: 'number', default: 5, max: 50 }],
};

async function analystOf({ call, broker, clock }, business, settings = {}) {
  const name = `${business}-analyst`;
  await call('accounts.put', { name, role: 'analyst' });
  await call('businesses.put', { name: business, accounts: [name], ...settings });
  const api = broker.api.as({ name, role: 'analyst' });
  return { api, ...toolsFor({ api, clock, put: (id, text) => api.call('subscriptions.put', { id, text }) }) };
}

test('a business sees nothing of another, by any call, topic or text', async () => {
  const rig = await reachingBroker();
  await rig.call('history.put', { topic: '$tocsin/people/#' });
  const { pager, publish, settle } = rig;
  const [one, two] = [
    await analystOf(rig, 'one', { numbers: ['111'] }),
    await analystOf(rig, 'two', { numbers: ['222'] }),
  ];
  await two.person('on-call', ['pager:2']);
  await one.person('on-call', ['pager:1'], { groups: ['crew'] });
  await one.call('offers.put', { ...OFFER, open: true });
  await one.call('templates.put', { name: 't', wordings: {} });
  await one.call('mutes.create', { key: 'x', for: '1h' });
  await one.alarm('hot', '<send to="on-call"/>');
  await publish('hot', { k: 1 });
  await settle();
  expect(pager.sent).toMatchObject([{ to: '1' }]);

  for (const list of ['groups', 'offers', 'templates', 'mutes', 'inbox', 'deliveries'])
    expect([list, (await one.call(`${list}.list`)).items.length, (await two.call(`${list}.list`)).items]).toEqual([
      list,
      1,
      [],
    ]);
  expect((await two.call('businesses.list')).map(({ name }) => name)).toEqual(['two']);
  await expect(two.call('deliveries.get', { id: pager.sent[0].id })).rejects.toThrow('has no notification');
  expect(await two.call('inbox.acknowledge', { ids: [pager.sent[0].match.id] })).toEqual({ acknowledged: 0 });
  const everything = {
    id: 'on-call',
    name: 't',
    number: 101,
    offer: 101,
    title: 't',
    file: '',
    wordings: {},
    channel: 'pager',
    for: '1h',
  };
  for (const name of Object.keys(ALERTING_CALLS).filter(
    (each) => !/^(businesses|alarms|actions|endpoints)\./.test(each) && each !== 'mutes.put',
  )) {
    const input = Object.fromEntries(Object.entries(everything).filter(([field]) => field in CALLS[name].input.shape));
    await expect(two.call(name, { ...input, business: 'one' }), name).rejects.toThrow('and for no other');
  }
  await expect(two.alarm('spy', '<send to="on-call" business="one"/>')).rejects.toThrow('and for no other');
  await expect(two.call('subscriptions.put', { id: 'spy', text: '"$tocsin/people/#"' })).rejects.toThrow(
    'may not read',
  );

  await expect(two.call('subscriptions.delete', { id: 'offer-one-101' })).rejects.toThrow('no subscription');
  await expect(two.call('subscriptions.get', { id: 'hot' })).rejects.toThrow('no subscription');
  expect([(await one.call('subscriptions.list')).length, await two.call('subscriptions.list')]).toEqual([2, []]);
  const warningsFor = async (who) =>
    (await who.call('subscriptions.check', { text: 'A ==> Notify { send [to crow] [template t] }' })).problems.map(
      ({ message }) => message,
    );
  expect(await warningsFor(one)).toEqual([expect.stringContaining('Did you mean "crew"?')]);
  expect(await warningsFor(two)).toEqual([
    expect.stringMatching(/dead letter\.$/),
    expect.stringContaining('no template'),
  ]);
  await expect(two.alarm('hot', '')).rejects.toThrow('not yours to see');

  const text = (to, words) =>
    pager.session.publish({ topic: INCOMING_TOPIC, data: { channel: 'pager', from: '9', to, text: words } });
  await text('222', 'SUB 101 ACME');
  await text('111', 'SUB 101 ACME');
  await until(() => pager.sent.slice(1).map(({ text }) => text.slice(0, 13))).toEqual([
    'There is no s',
    'Subscribed to',
  ]);
  await publish('quotes', { stock: 'ACME', move: 6 });
  await until(() => pager.sent.at(-1).title).toBe('Stock <alert> (ACME)');
  const topicsOf = async ({ call }) =>
    new Set((await call('events.list', { topic: '$tocsin/#' })).events.map(({ topic }) => topic));
  expect(await topicsOf(two)).toEqual(new Set(['$tocsin/people/two/added']));
  expect(await topicsOf(one)).toEqual(new Set(['$tocsin/people/one/added', '$tocsin/people/one/subscribed']));

  // One that is made anew under an old name inherits nothing.
  await expect(rig.call('businesses.delete', { name: 'one' })).rejects.toThrow('acts for it');
  await rig.call('accounts.delete', { name: 'one-analyst' });
  await rig.call('businesses.delete', { name: 'one' });
  await rig.call('businesses.put', { name: 'one' });
  expect((await rig.call('subscriptions.list')).map(({ id }) => id)).toEqual(['hot']);
  for (const list of ['recipients', 'offers', 'inbox', 'deliveries'])
    expect((await rig.call(`${list}.list`, { business: 'one' })).items).toEqual([]);
});

test("a group is looked up over HTTP, and only an admin can aim that or an address at the broker's network", async () => {
  const rig = await reachingBroker({}, { textOnly: false });
  const { call, person, alarm, publish, pager, pass } = rig;
  await call('history.put', { topic: '$tocsin/people/#' });
  const pages = {
    '/crew': { members: ['on-call', 'unknown', { id: 7, pager: '7' }], next: '?page=2' },
    '/crew?page=2': [
      { id: 'x', pager: 'not one' },
      { id: 'y', addresses: [{ channel: 'pager', to: '8', trusted: true }] },
    ],
  };
  const web = await startWebServer((_request, response) => response.writeHead(500).end());
  const analyst = await analystOf(rig, 'main');
  await analyst.call('groups.put', { name: 'crew', url: `${web.url}/mine` });
  await expect(analyst.call('groups.lookUp', { name: 'crew' })).rejects.toThrow('Only an admin');
  expect(web.connections).toBe(0);

  await person('on-call', ['pager:1']);
  await analyst.person('local', ['pager:2'], { groups: ['crew'] });
  await call('groups.put', { name: 'crew', url: `${web.url}/crew`, token: 'hush' });
  await alarm('hot', '<send to="crew"/>');
  await publish('hot', { k: 1 });
  // The member who is kept here does not wait for the system that is down.
  await until(() => [pager.sent.length, web.requests.length]).toEqual([1, 1]);
  await until(() => rig.metric('group_lookup_failures_total')).toMatchObject([{ value: 1 }]);
  web.answer = ({ url }, response) => response.end(JSON.stringify(pages[url]));
  await pass(6000);
  await until(() => pager.sent.map(({ to, trusted }) => `${to} ${trusted}`).sort()).toEqual([
    '1 true',
    '2 false',
    '7 false',
    '8 false',
  ]);
  expect(web.requests.at(-1).headers.authorization).toBe('Bearer hush');
  expect(await call('groups.lookUp', { name: 'crew' })).toMatchObject({
    count: 3,
    remarks: [expect.stringContaining('Member 2'), expect.stringContaining('no address')],
  });
  expect(JSON.stringify([await call('groups.list'), await call('audit.list')])).not.toContain('hush');

  // Its last answer serves while it is down, and someone known only from there can still unsubscribe.
  web.answer = (_request, response) => response.writeHead(500).end();
  await fetch(pager.sent.find(({ to }) => to === '7').links.unsubscribe, { method: 'POST' });
  await pass(61_000);
  await publish('hot', { k: 2 });
  await until(() =>
    pager.sent
      .slice(4)
      .map(({ to }) => to)
      .sort(),
  ).toEqual(['1', '2', '8']);

  // A URL lets whoever has it post there, so an operator is shown its host, and cannot search in the rest.
  await call('accounts.put', { name: 'operator', role: 'operator' });
  const operator = rig.broker.api.as({ name: 'operator', role: 'operator' });
  await person('room', ['chat:https://user:word@chat.example.com/hook/crew#key']);
  await call('templates.test', { channel: 'chat', to: 'https://chat.example.com/hook/crew' });
  const { id } = await call('templates.test', { channel: 'chat', recipient: 'room' });
  const inputs = { 'recipients.get': { id: 'room' }, 'deliveries.get': { id } };
  for (const name of ['recipients.list', 'recipients.get', 'groups.list', 'deliveries.list', 'deliveries.get']) {
    const seenBy = async (who) => JSON.stringify(await who.call(name, inputs[name] ?? {}));
    expect(await seenBy(analyst)).toContain('/crew');
    expect(await seenBy(operator)).toMatch(/:\/\/[\w.:]+\/…/);
    expect(await seenBy(operator)).not.toMatch(/\/crew|word@|#key/);
  }
  for (const name of ['recipients.list', 'deliveries.list']) {
    const found = async (who, search) => (await who.call(name, { search })).items.length > 0;
    const all = [found(analyst, 'hook/c'), found(operator, 'hook/c'), found(operator, 'room')];
    expect(await Promise.all(all)).toEqual([true, false, true]);
  }
  const changes = JSON.stringify(await call('events.list', { topic: '$tocsin/people/main/added' }));
  expect(changes).toContain('https://chat.example.com/…');

  const trust = async (who, addresses) =>
    (await who('recipients.put', { id: 'local', addresses })).addresses[0].trusted;
  const address = { channel: 'pager', to: '2' };
  expect([await trust(analyst.call, [{ ...address, trusted: true }]), await trust(call, [address])]).toEqual([
    false,
    false,
  ]);
  expect([await trust(call, [{ ...address, trusted: true }]), await trust(analyst.call, [address])]).toEqual([
    true,
    true,
  ]);
  expect(await analyst.call('groups.put', { name: 'crew', url: `${web.url}/other` })).toMatchObject({
    trusted: false,
    hasToken: false,
  });
});

test('recipients survive a round trip through CSV, and a wrong file changes nothing', async () => {
  const { call, person, request } = await reachingBroker();
  const load = async (text, query = '') => (await request('POST', `/api/recipients${query}`, text)).json();
  const all = async () => (await call('recipients.list')).items;
  await call('offers.put', OFFER);
  await person('+12025550117', ['pager:+12025550117', 'chat:@me', 'pager:007'], {
    ...{
      name: '=HYPERLINK("x"), Müller',
      use: 'all',
      zone: 'Asia/Seoul',
      quiet: { from: '22:00', to: '07:00' },
      groups: ['a', 'b'],
    },
    choices: [
      { offer: 101, values: { stock: 'A; "B"', percent: 2.5 } },
      { offer: 101, values: { stock: '005930' } },
    ],
  });
  await call('recipients.put', { id: '1.50', addresses: [{ channel: 'chat', to: '1,000', stopped: true }] });
  const before = (await all()).map((each) => ({
    ...each,
    addresses: each.addresses.map((address) => ({ ...address, trusted: false })),
    revision: expect.any(String),
  }));
  const csv = await (await request('GET', '/api/recipients.csv')).text();
  expect(csv).toContain(`'+12025550117,"'=HYPERLINK(""x""), Müller",'@me,'+12025550117,007,`);
  expect(await load(csv)).toMatchObject({ unchanged: 2, changed: 0 });
  await call('businesses.put', { name: 'copy' });
  await call('offers.put', { ...OFFER, business: 'copy' });
  expect(await load(csv, '?business=copy')).toEqual({ added: 2, changed: 0, unchanged: 0, removed: 0, remarks: [] });
  expect((await call('recipients.list', { business: 'copy' })).items).toEqual(before);

  const wrong = 'id,pager,zone,offers\nok,1,,\nbad,1 2,,\nc,3,Mars,\nd,4,,101 A 99\ne,1.20256E+10,,\nok,2,,\n';
  expect((await load(wrong)).detail.split('\n').map((line) => line.slice(0, 28))).toEqual([
    'Nothing was imported.',
    'Line 3: "1 2" is no address.',
    'Line 4: zone is wrong: That ',
    'Line 5: percent can be 50 at',
    'Line 6: A spreadsheet has ro',
    'Line 7: Line 2 has "ok" too,',
  ]);
  expect((await load('a,b\n1,2\n')).detail).toContain('No column says who');
  const saved = Buffer.from('Customers\r\n\r\nFull Name;Pager;Shoe size\r\nMüller;007;9\r\nNew;0049;8\r\n', 'latin1');
  expect(await load(saved, '?replace&dryRun')).toMatchObject({
    added: 1,
    changed: 1,
    removed: 1,
    remarks: expect.arrayContaining(['The column "Shoe size" is left out.']),
  });
  expect(await all()).toHaveLength(2);
  await load(saved, '?replace');
  expect(await all()).toMatchObject([
    { name: 'Müller', zone: 'Asia/Seoul', addresses: [{ to: '007' }, { to: '@me' }] },
    { id: '0049' },
  ]);

  const page = await call('recipients.list', { limit: 1 });
  expect([page.total, (await call('recipients.list', { after: page.next })).items]).toMatchObject([
    2,
    [{ id: '0049' }],
  ]);
  for (const filter of [{ search: 'MÜLL' }, { group: 'a' }, { offer: 101 }])
    expect((await call('recipients.list', filter)).total).toBe(1);
  await expect(person('a', [])).rejects.toThrow('"a" is a group');
});

test('an offer checks what it is given, keeps the choices that fit, and says what is wanted', async () => {
  const { call, person, publish, pager, settle } = await reachingBroker();
  await expect(call('offers.put', { ...OFFER, when: 'key = param.stok' })).rejects.toThrow('Did you mean stock?');
  await expect(call('offers.put', { ...OFFER, text: '<subscription>\n<evnt/></subscription>' })).rejects.toMatchObject({
    extras: { line: 2 },
  });
  expect((await call('offers.list')).total).toBe(0);
  const { text } = await call('offers.put', OFFER);
  const wishes = [
    ['ACME', 3],
    ['ACME', 3],
    ['ACME', 9],
    ['acme', 1],
    ['005930', 1],
  ];
  for (const [n, [stock, percent]] of wishes.entries())
    await person(`r${n}`, [`pager:${n}`], { choices: [{ offer: 101, values: { stock, percent } }] });
  for (const stock of ['ACME', 5930]) await publish('quotes', { stock, move: 5 });
  await settle();
  expect(pager.sent.map(({ to }) => to)).toEqual(['0', '1', '4']);
  expect((await call('offers.demand', { number: 101, search: 'ACME' })).items.map(({ count }) => count)).toEqual([
    2, 1, 1,
  ]);

  const stricter = {
    ...OFFER,
    text,
    parameters: [OFFER.parameters[0], { ...OFFER.parameters[1], min: 2 }, { name: 'market', default: 'X' }],
  };
  await expect(call('offers.put', stricter)).rejects.toThrow('2 choices would not fit');
  expect(await call('offers.put', { ...stricter, force: true })).toMatchObject({
    choiceCount: 3,
    text,
    usage: 'SUB 101 STOCK [PERCENT] [MARKET]',
  });
  expect((await call('recipients.get', { id: 'r2' })).choices[0].values).toEqual({
    stock: 'ACME',
    percent: 9,
    market: 'X',
  });
  await call('offers.delete', { number: 101 });
  expect([(await call('recipients.get', { id: 'r2' })).choices, await call('subscriptions.list')]).toEqual([[], []]);
});

test('a template is escaped for its channel, has limits and no files, and can be tried', async () => {
  const { call, person, alarm, publish, pager, chat, log } = await reachingBroker({}, { html: true });
  const match = { key: '*<b>&', fields: { list: [1, '_'] }, time: '2026-01-05T10:00:00Z' };
  const preview = (channel, parts, rest = {}) =>
    call('templates.preview', { channel, wordings: { default: parts }, match, ...rest });
  const parts = {
    title: '{{ key }}\n!',
    text: '*{{ key }}* {% echo fields.list %} {{ key | raw }}',
    html: '<i>{{ key }}</i>',
  };
  expect(await preview('chat', parts)).toMatchObject({
    title: '*<b>& !',
    text: '*\\*<b>&* 1, \\_ *<b>&',
    problem: undefined,
  });
  expect((await preview('pager', parts)).html).toMatch(/^<i>\*&lt;b&gt;&amp;<\/i><p><a href=.*Unsubscribe<\/a><\/p>$/);
  expect(
    (await preview('chat', { digest: '{{ count }}: {{ matches | map: "subscription" | join: "," }}' }, { count: 9 }))
      .text,
  ).toBe('9: example,example,example');
  // The end of an alert must not read like its beginning.
  const ended = (channel, wording) => preview(channel, wording, { match: { key: 'a', cleared: true } });
  expect(await ended('pager', { title: 'Hot', text: 'It is hot' })).toMatchObject({
    title: 'Cleared: Hot',
    text: expect.stringMatching(/^Cleared: It is hot/),
  });
  expect((await ended('chat', { title: '{% if cleared %}Cool{% else %}Hot{% endif %}' })).title).toBe('Cool');
  const events = [{ id: '1', topic: 'plant', time: match.time, data: { value: 97, line: 'x'.repeat(200) } }];
  expect((await preview('chat', {}, { match: { fields: {}, events } })).text).toBe(
    `value: 97, line: '${'x'.repeat(200)}'`,
  );
  for (const [text, words] of [
    ['\n {% include "package.json" %}', /tag "include" not found/],
    ['{{ key | nope }}', /undefined filter/],
    ['{% for n in (1..99999999) %}x{% endfor %}', /limit/],
  ])
    expect(await preview('chat', { text })).toMatchObject({
      title: 'example (*<b>&)',
      problem: { message: expect.stringMatching(words), part: 'text' },
    });
  expect((await preview('chat', { text: '[{{ key.constructor }}{{ fields.constructor.name }}]' })).text).toBe('[]');
  await expect(call('templates.put', { name: 't', wordings: { chat: { text: '\n{% if %}' } } })).rejects.toThrow(
    'In the text for chat, line 2',
  );
  await expect(call('templates.put', { name: 't', wordings: { cat: {} } })).rejects.toThrow('Did you mean chat?');

  await call('templates.put', {
    name: 't',
    wordings: { default: { text: 'no' }, chat: { text: "{{ recipient.name }} {{ time | date: '%H:%M', zone }}" } },
  });
  await person('on-call', ['chat:a'], { name: 'On_call', zone: 'Asia/Seoul' });
  await alarm('hot', '<send to="on-call" template="t"/><send to="on-call" template="missing"/>');
  await publish('hot', { k: 1, v: 2 });
  await until(() => chat.sent.map(({ text }) => text).sort()).toEqual(['On\\_call 09:00', 'v: 2']);
  await until(() => log({ search: 'There is no template', state: 'sent' })).toHaveLength(1);

  expect(
    await call('templates.test', { channel: 'chat', recipient: 'on-call', template: 't', subscription: 'hot' }),
  ).toMatchObject({ kind: 'test', state: 'sent', text: 'On\\_call 09:00' });
  pager.answer = () => Promise.reject(new Error('No line'));
  expect((await call('templates.test', { channel: 'pager', to: '5' })).attempts).toMatchObject([
    { outcome: 'failed', answer: 'No line' },
  ]);
});

test("a recipient's page changes only that recipient, only by POST, and only while its link holds", async () => {
  const { call, person, clock, chat } = await reachingBroker();
  await call('businesses.put', { name: 'main', ownChannels: ['chat'] });
  await call('offers.put', OFFER);
  await call('offers.put', { ...OFFER, number: 102, title: 'Private', listed: false });
  await person('other', ['chat:taken']);
  await person('me', ['pager:1'], { name: '<script>' });
  const { url } = await call('recipients.link', { id: 'me' });
  const post = async (fields) => {
    const response = await fetch(url, {
      method: 'POST',
      body: new URLSearchParams(fields),
      headers: { origin: 'null' },
    });
    return `${response.status} ${/role="(?:status|alert)">([^<]*)/.exec(await response.text())[1]}`;
  };
  const shown = await fetch(`${url}?do=stop&channel=pager&to=1`);
  const html = await shown.text();
  expect([html.includes('<script>'), html.includes('Private'), html.includes('Stock &#60;alert&#62;')]).toEqual([
    false,
    false,
    true,
  ]);
  expect(shown.headers.get('content-security-policy')).toContain("default-src 'none'");
  for (const [fields, answer] of [
    [{ do: 'choose', offer: 101, 'value.stock': 'ACME', 'value.percent': '' }, '200 You are subscribed.'],
    [{ do: 'choose', offer: 101, 'value.stock': 'GLOBEX' }, '200 You are subscribed.'],
    [{ do: 'drop', offer: 101, 'value.stock': 'GLOBEX' }, '200 You are unsubscribed.'],
    [{ do: 'choose', offer: 101, 'value.stock': 'X', 'value.percent': 'lots' }, '400 percent must be a number'],
    [{ do: 'choose', offer: 102, 'value.stock': 'X' }, '404 That is no longer on offer.'],
    [{ do: 'add', channel: 'pager', to: '2' }, '403 Ask Tocsin'],
    [{ do: 'add', channel: 'chat', to: 'taken' }, '409 Ask Tocsin'],
    [{ do: 'stop', channel: 'chat', to: 'taken' }, '404 That is no longer one of your'],
    [{ do: 'add', channel: 'chat', to: 'mine' }, '200 A link is on its way'],
    [{ do: 'save', from: '22:00' }, '400 Quiet hours need both'],
    [{ do: 'save', zone: 'Asia/Seoul', from: '22:00', until: '06:30' }, '200 Your settings are saved.'],
  ])
    expect(await post(fields)).toContain(answer);
  await until(() => chat.sent).toHaveLength(1);
  await fetch(/http\S+/.exec(chat.sent[0].text)[0], { method: 'POST' });
  expect(await post({ do: 'prefer', channel: 'chat', to: 'mine' })).toBe('200 That address is now tried first.');
  expect(await call('recipients.get', { id: 'me' })).toMatchObject({
    addresses: [
      { to: 'mine', trusted: false },
      { to: '1', trusted: true, stopped: false },
    ],
    ...{
      zone: 'Asia/Seoul',
      quiet: { from: '22:00', to: '06:30' },
      choices: [{ values: { stock: 'ACME', percent: 5 } }],
    },
  });

  const statusOf = async (link) => (await fetch(link)).status;
  const renewed = (await call('recipients.link', { id: 'me', revoke: true })).url;
  expect([
    await statusOf(url),
    await statusOf(renewed),
    await statusOf(renewed.replace('/my/I', '/my/J')),
    await statusOf(url.replace(/\/my\/.*/, '/my/')),
  ]).toEqual([404, 200, 403, 403]);
  clock.jump(91 * 86_400_000);
  expect(await statusOf(renewed)).toBe(404);
});
