import { expect, onTestFinished, test, vi } from 'vitest';
import { Sequence } from '../../broker/kernel/store/identity.ts';
import { INCOMING_TOPIC, RECEIPT_TOPIC } from '../../sdk/internal.ts';
import { START } from '../support/broker.ts';
import { failing, reachingBroker, until } from './rig.ts';

const [SECOND, MINUTE, HOUR] = [1000, 60_000, 3_600_000];
const outcomes = ({ attempts }) => attempts.map(({ channel, outcome }) => `${channel} ${outcome}`);

test('a match reaches a group once each, at the first address or at all, and is logged with its receipt', async () => {
  const { call, person, alarm, publish, pager, chat, log, settle, pass } = await reachingBroker();
  await person('on-call', ['pager:1', 'chat:a'], { groups: ['crew'] });
  await person('manager', ['pager:2', 'chat:b'], { groups: ['crew'], use: 'all' });
  await alarm('hot', '<send to="crew"/><send to="on-call"/><send to="nobody"/>');
  await publish('hot', { k: 'press_4', v: '*97*' });
  await until(() => pager.sent.length + chat.sent.length).toBe(3);
  await settle();
  expect(pager.sent.map(({ to, text }) => `${to} ${text}`).sort()).toEqual([
    "1 hot (press_4): v: '*97*'",
    "2 hot (press_4): v: '*97*'",
  ]);
  expect(chat.sent).toMatchObject([{ to: 'b', title: 'hot (press_4)', text: "v: '\\*97\\*'", trusted: true }]);
  expect((await call('inbox.list')).items).toMatchObject([
    { state: 'open', notified: 2, to: ['crew', 'on-call', 'nobody'] },
  ]);

  // One receipt is good and comes twice; the other sends its notification on to the next address.
  const receipt = (to, delivered) => {
    const reference = `ref-${pager.sent.find((message) => message.to === to).id}`;
    return pager.session.publish({
      topic: RECEIPT_TOPIC,
      data: { channel: 'pager', reference, delivered, text: 'Said so' },
    });
  };
  await Promise.all([receipt('2', true), receipt('2', true), receipt('1', false)]);
  await until(() => chat.sent.length).toBe(2);
  await pass(2 * SECOND);
  expect((await log({ recipient: 'on-call' })).map(outcomes)).toEqual([
    ['pager sent', 'pager undelivered', 'chat sent'],
  ]);
  expect((await log({ state: 'delivered' })).map(outcomes)).toEqual([['pager sent', 'pager delivered']]);
  expect(await log({ match: chat.sent[0].match.id })).toHaveLength(4);

  // A name that meant nothing is a dead letter, which can be sent once it means someone.
  const [dead] = await log({ state: 'dead' });
  expect(dead.attempts[0].answer).toContain('There is no recipient, group, rota or offer "nobody"');
  await person('nobody', ['pager:3']);
  expect(await call('deliveries.resend', { ids: [dead.id] })).toEqual({ count: 1 });
  await until(() => pager.sent.at(-1).to).toBe('3');

  const first = await call('deliveries.list', { limit: 3 });
  const second = await call('deliveries.list', { limit: 3, after: first.next });
  expect([...first.items, ...second.items].map(({ id }) => id)).toEqual((await log()).map(({ id }) => id));
  expect([second.next, (await log({ search: 'SAID SO' })).length, await log({ search: '%' })]).toEqual([
    undefined,
    2,
    [],
  ]);
});

test('retries back off, honour Retry-After, fall back, and end in a dead letter that can be sent again', async () => {
  const { call, person, alarm, publish, pager, chat, log, pass, clock } = await reachingBroker();
  await person('on-call', ['pager:1', 'chat:a']);
  await alarm('hot', '<send to="on-call" digest="off"/>');
  pager.answer = failing({ retry: true });
  await publish('hot', { k: 1 });
  await until(() => pager.tried.length).toBe(1);
  const timeline = [];
  for (const wait of [700, 300, 1200, 800])
    timeline.push((await pass(wait), `${pager.tried.length} ${chat.tried.length}`));
  expect(timeline).toEqual(['1 0', '2 0', '2 0', '3 1']);
  expect(new Set([...pager.tried, ...chat.sent].map(({ id }) => id)).size).toBe(1);

  // The wait that one message was told holds for the next to that address too.
  await person('on-call', ['pager:1']);
  pager.answer = failing({ retry: true, after: 30 * SECOND });
  await publish('hot', { k: 2 });
  await pass(0);
  pager.answer = () => {};
  await publish('hot', { k: 3 });
  await pass(29 * SECOND);
  expect(pager.tried).toHaveLength(4);
  await pass(SECOND);
  expect(pager.sent).toHaveLength(2);

  pager.answer = failing({ retry: false });
  await publish('hot', { k: 4 });
  await until(() => call('inbox.count')).toEqual({ open: 4, dead: 1 });
  await person('on-call', ['chat:mended']);
  const both = await Promise.all([1, 2].map(() => call('deliveries.resend', { all: true })));
  expect(both).toEqual([{ count: 1 }, { count: 0 }]);
  await until(() => chat.sent.at(-1)).toMatchObject({ to: 'mended', id: pager.tried.at(-1).id });

  // What fails for a day is given up.
  chat.answer = failing({ retry: true });
  await publish('hot', { k: 5 });
  for (let hours = 0; hours < 27; hours += 3) await pass(0).then(() => (clock.jump(3 * HOUR), pass(0)));
  expect(await log({ state: 'dead' })).toMatchObject([{ tries: 10 }]);
  expect(await call('deliveries.discard', { all: true, channel: 'chat' })).toEqual({ count: 1 });
});

test('a dead channel or queue delays no other, and its backlog goes out when its service starts anew', async () => {
  const queueOf = (to) => (to === 'alive' ? undefined : 'dead');
  const { call, person, alarm, publish, pager, chat, pass } = await reachingBroker({}, { queueOf });
  for (let n = 0; n < 40; n++) await person(`r${n}`, [`pager:${n}`, `chat:${n}`], { use: 'all', groups: ['all'] });
  await alarm('hot', '<send to="all"/>');
  const hanging = [];
  pager.answer = ({ to }) => to === 'alive' || new Promise((_, fail) => hanging.push(fail));
  await publish('hot', { k: 1 });
  // The clock stands still, so no time-out frees the pager.
  await until(() => chat.sent.length).toBe(40);
  expect([pager.tried.length, pager.sent.length]).toEqual([8, 0]);
  expect(await call('channels.list')).toContainEqual(expect.objectContaining({ name: 'pager', waiting: 40 }));
  await person('elsewhere', ['pager:alive']);
  await alarm('news', '<send to="elsewhere"/>');
  await publish('news', { k: 1 });
  await until(() => pager.sent.length).toBe(1);

  await call('services.stop', { id: 'channel.pager' });
  for (const fail of hanging) fail(new Error('Stopped'));
  await pass(0);
  pager.answer = () => {};
  await call('services.start', { id: 'channel.pager' });
  await until(() => new Set(pager.sent.map(({ to }) => to)).size).toBe(41);
});

test('when a channel is down, those with another address skip it; when it is back, the rest need not wait', async () => {
  const { person, alarm, publish, pager, chat, pass } = await reachingBroker({}, { concurrency: 1 });
  for (let n = 10; n < 25; n++)
    await person(`r${n}`, [`pager:${n}`, ...(n < 22 ? [] : [`chat:${n}`])], { groups: ['all'] });
  await alarm('hot', '<send to="all"/>');
  await alarm('news', '<send to="r10"/>');
  pager.answer = failing({ retry: true });
  await publish('hot', { k: 1 });
  await pass(0);
  expect([pager.tried.length, chat.sent.length]).toEqual([12, 3]);
  pager.answer = () => {};
  await publish('news', { k: 1 });
  await until(() => pager.sent.length).toBe(13);
});

test("a channel's rate is kept, and what is urgent goes first", async () => {
  const { call, person, alarm, publish, pager, pass, log } = await reachingBroker({}, { rate: 2 });
  for (let n = 10; n < 40; n++) await person(`r${n}`, [`pager:${n}`], { groups: ['all'] });
  await alarm('news', '<send to="all"/>');
  await alarm('fire', '<send to="r39" urgent="true"/>');
  await publish('news', { k: 1 });
  await pass(0);
  await publish('fire', { k: 1 });
  for (let turn = 1; turn <= 6; turn++) expect((await pass(500), pager.sent.length)).toBe(1 + turn);
  expect(pager.sent.filter(({ priority }) => priority === 9)).toMatchObject([{ to: '39' }]);

  // A mute calls the rest back.
  await call('mutes.create', { subscription: 'news', for: '1h' });
  await pass(500);
  expect([pager.sent.length, (await log({ state: 'dropped' })).length]).toEqual([7, 24]);
});

test('ten thousand matches in a minute reach a person as a few digests', async () => {
  const { person, alarm, request, publish, pager, pass, metric, call } = await reachingBroker();
  await person('on-call', ['pager:1']);
  await alarm('storm', '<send to="on-call"/>');
  await alarm('fire', '<send to="on-call"/>');
  for (let part = 0; part < 10; part++) {
    const lines = Array.from({ length: 1000 }, (_, n) => JSON.stringify({ k: 'a', v: part * 1000 + n }));
    await request('POST', '/events/storm', lines.join('\n'), { 'content-type': 'application/x-ndjson' });
    await until(() => metric('outbox_jobs')).toMatchObject([{ value: 0 }]);
    if (part === 5) await publish('fire', { k: 'b', v: 'burning' });
    await pass(6 * SECOND);
  }
  // The storm of one subscription held nothing of another's back.
  expect(pager.sent.map(({ match, count }) => `${match.subscription} ${count ?? 1}`)).toEqual([
    'storm 1',
    'storm 1',
    'storm 1',
    'fire 1',
    'storm 9997',
  ]);
  expect(pager.sent[4].text).toMatch(
    /^9,997 matches of storm:\nstorm \(a\): v: 3\n[^]*\nand 9,9\d\d more, then\nstorm \(a\): v: 9999$/,
  );

  // While it lasts the digests come less often; after a calm, a match goes out at once again.
  for (const v of [1, 2]) await publish('storm', { k: 'a', v });
  await pass(119 * SECOND);
  expect(pager.sent).toHaveLength(5);
  await pass(SECOND);
  await pass(2 * MINUTE);
  await publish('storm', { k: 'a', v: 3 });
  await until(() => pager.sent.slice(5).map(({ count }) => count)).toEqual([2, undefined]);

  // One answer to a digest serves for all that it stands for.
  const text = `ACK ${String(parseInt(pager.sent[4].id.split('-')[1], 36) % 10_000).padStart(4, '0')}`;
  await pager.session.publish({ topic: INCOMING_TOPIC, data: { channel: 'pager', from: '1', to: '', text } });
  await until(() => pager.sent.at(-1).text).toBe('Acknowledged 9,997 matches of storm.');
  expect(await call('inbox.count')).toMatchObject({ open: 7 });
}, 30_000);

test('a code that two messages have acknowledges neither, and each is given a longer one', async () => {
  const { call, person, alarm, publish, pager } = await reachingBroker();
  const { next } = Sequence.prototype;
  const spy = vi.spyOn(Sequence.prototype, 'next').mockImplementation(function () {
    return next.call(this) * (this.name === 'positions' ? 10_000 : 1);
  });
  onTestFinished(() => spy.mockRestore());
  const reply = (text) =>
    pager.session.publish({ topic: INCOMING_TOPIC, data: { channel: 'pager', from: '1', to: '', text } });
  await person('on-call', ['pager:1']);
  for (const [sent, id] of ['fire', 'flood'].entries()) {
    await alarm(id, '<send to="on-call"/>');
    await publish(id, { k: 'a' });
    await until(() => pager.sent).toHaveLength(sent + 1);
  }
  await reply('ACK 0000');
  const choice = /Text ACK \d{8} for the last, (ACK \d{8}) for the one before\.$/;
  await until(() => pager.sent.at(-1).text).toMatch(choice);
  expect(await call('inbox.count')).toMatchObject({ open: 2 });
  await reply(choice.exec(pager.sent.at(-1).text)[1]);
  await until(() => pager.sent.at(-1).text).toBe('Acknowledged fire.');
});

test("quiet hours, in the recipient's zone, gather all that is not urgent; a ttl and a mute drop", async () => {
  const { call, person, alarm, publish, pager, pass, clock, log } = await reachingBroker();
  // The test begins at 01:00 in Berlin.
  await person('sleeper', ['pager:1'], { zone: 'Europe/Berlin', quiet: { from: '22:00', to: '07:00' } });
  await alarm('news', '<send to="sleeper"/>');
  await alarm('brief', '<send to="sleeper"/>', 'ttl="1h"');
  await alarm('fire', '<send to="sleeper" urgent="true"/>');
  await alarm('seen', '<send to="sleeper"/>');
  for (const topic of ['news', 'news', 'brief', 'fire']) await publish(topic, { k: 1 });
  await pass(0);
  expect(await log({ state: 'held' })).toMatchObject(
    [1, 2].map((count) => ({ count, due: '2026-01-05T06:00:00.000Z' })),
  );
  // What has been dealt with by morning is not sent.
  for (const k of [1, 2]) await publish('seen', { k });
  await pass(0);
  await call('inbox.acknowledge', { subscription: 'seen' });
  const [{ id: half }] = (await call('inbox.list', { subscription: 'news' })).items;
  expect(await call('inbox.acknowledge', { ids: [half] })).toEqual({ acknowledged: 1 });
  clock.jump(6 * HOUR - SECOND);
  await pass(0);
  expect(pager.sent.map(({ title }) => title)).toEqual(['fire (1)']);
  await pass(SECOND);
  expect(pager.sent.map(({ title }) => title)).toEqual(['fire (1)', 'news (1)']);
  expect((await log({ state: 'dropped' })).map(({ attempts }) => attempts[0].answer)).toEqual([
    'It was acknowledged before it could be sent.',
    expect.stringContaining('ttl'),
  ]);

  await expect(call('mutes.create', { for: '1h', when: 'v >' })).rejects.toThrow('In when, at character 4');
  const { id } = await call('mutes.create', { subscription: 'fire', when: 'v > 5', for: '1h' });
  await call('mutes.create', { key: '2', recipient: 'sleeper', for: '10s' });
  for (const [k, v] of [
    [1, 9],
    [2, 1],
    [3, 1],
  ])
    await publish('fire', { k, v });
  await pass(10 * SECOND);
  expect(pager.sent.slice(2).map(({ title }) => title)).toEqual(['fire (3)']);
  expect((await call('inbox.list', { state: 'muted' })).items).toHaveLength(1);
  expect((await call('mutes.list')).items).toMatchObject([{ id }]);
});

test('an alert escalates and reminds, unless it is acknowledged or clears, also across a restart', async () => {
  const first = await reachingBroker();
  await first.person('on-call', ['pager:1']);
  await first.person('manager', ['chat:m']);
  await first.call('templates.put', { name: 'link', wordings: { pager: { text: '{{ links.acknowledge }}' } } });
  const sends =
    '<send to="on-call" template="link" digest="off"/><send to="manager" after="5m" every="2m" digest="off"/>';
  const state = '<state when="v > 90"><event topic="temp"/></state>';
  await first.put('hot', `<subscription by="k">${state}<notify>${sends}</notify></subscription>`);
  await first.put(
    'told',
    `<subscription by="k">${state.replace('temp', 'other')}<notify cleared="true">${sends}</notify></subscription>`,
  );
  await first.put(
    'mute',
    `<subscription by="k"><silence for="1m"><event topic="beat"/></silence><notify>${sends}</notify></subscription>`,
  );
  for (const k of ['ignored', 'by-call', 'by-link', 'clears']) await first.publish('temp', { k, v: 99 });
  for (const k of ['early', 'late']) await first.publish('other', { k, v: 99 });
  await first.publish('beat', { k: 'pump' });
  await first.pass(MINUTE);
  const sentFor = (key) => first.pager.sent.find(({ match }) => match.key === key);
  expect(sentFor('ignored').text).toMatch(/\nReply ACK \d{4}$/);
  expect((await first.call('inbox.list', { search: 'ignored' })).items).toMatchObject([
    { escalates: '2026-01-05T00:05:00.000Z' },
  ]);
  await first.call('inbox.acknowledge', { ids: [sentFor('by-call').match.id] });
  const [acknowledge] = sentFor('by-link').text.split('\n');
  expect(await (await fetch(acknowledge)).text()).toContain('Acknowledge?');
  expect((await first.call('inbox.count')).open).toBe(6);
  expect(await (await fetch(acknowledge, { method: 'POST' })).text()).toContain('By on-call');
  await first.broker.stop();

  const { publish, pass, chat, pager, call, clock } = await reachingBroker({
    dataDir: first.dataDir,
    clock: first.clock,
  });
  await publish('temp', { k: 'clears', v: 1 });
  await publish('other', { k: 'early', v: 1 });
  await publish('beat', { k: 'pump' });
  await call('subscriptions.pause', { id: 'mute' });
  await pass(START + 5 * MINUTE - clock.now());
  await publish('other', { k: 'late', v: 1 });
  await pass(2 * MINUTE);
  expect(chat.sent.map(({ title }) => title)).toEqual([
    'hot (ignored)',
    'told (late)',
    'Cleared: told (late)',
    'hot (ignored)',
  ]);
  expect(pager.sent.map(({ title }) => title)).toEqual(['Cleared: told (early)', 'Cleared: told (late)']);
  expect(await call('inbox.acknowledge', { all: true })).toEqual({ acknowledged: 1 });
  await pass(2 * MINUTE);
  expect(chat.sent).toHaveLength(4);
});

test('the outbox, the inbox and the log keep to their limits, and count what they drop', async () => {
  const { person, alarm, publish, pager, pass, metric, log, call } = await reachingBroker({
    limits: { maxOutbox: 3, maxInbox: 2, maxDeliveryLog: 2 },
  });
  await person('on-call', ['pager:1']);
  await alarm('hot', '<send to="on-call" digest="off"/>');
  pager.answer = failing({ retry: true, after: 90 * SECOND });
  for (let k = 0; k < 4; k++) await publish('hot', { k }).then(() => pass(0));
  pager.answer = () => {};
  // What still waits keeps its match, whatever the limit.
  await pass(MINUTE);
  await pass(30 * SECOND);
  expect(pager.sent.map(({ match }) => match.key).sort()).toEqual(['0', '1', '2']);
  await pass(30 * SECOND);
  await until(async () => [(await log()).length, (await call('inbox.list')).items.length]).toEqual([2, 2]);
  const counts = await Promise.all(
    ['outbox_dropped', 'inbox_forgotten', 'delivery_log_forgotten'].map((name) => metric(`${name}_total`)),
  );
  expect(counts.map(([{ value }]) => value)).toEqual([1, 2, 1]);
});
