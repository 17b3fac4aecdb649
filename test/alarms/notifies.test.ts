/** An alarm that several `<notify>` have a part in, through limits and edits. */
import { expect, test } from 'vitest';
import { failing, reachingBroker, until } from '../notifications/rig.ts';

const MINUTE = 60_000;
const LIMIT = '<limit once-per="10m"/>';

const state = (...notifies) =>
  `<subscription by="k"><state when="v > 90"><event topic="temp"/></state>${notifies.join('')}</subscription>`;
const notify = (to, attributes = '', inner = '') =>
  `<notify ${attributes}>${inner}<send to="${to}" digest="off"/></notify>`;
const tiers = (low = 'cleared="true"') =>
  state(
    notify('crew', `when="v &lt; 100" ${low}`),
    notify('lead', 'when="v >= 100" severity="critical" cleared="true"'),
  );

async function start() {
  const started = await reachingBroker();
  const { call, person, publish, settle, pager } = started;
  for (const id of ['crew', 'lead']) await person(id, [`pager:${id}`]);
  return {
    ...started,
    async temp(...values) {
      for (const v of values) await publish('temp', { k: 'a', v }).then(settle);
    },
    alarm: async () => (await call('alarms.list', { subscription: 'hot' })).alarms[0],
    heard: (id) => pager.sent.filter(({ to }) => to === id).map(({ title }) => title),
    done: async () => (await call('actions.list')).actions.reverse().map(({ body }) => body),
  };
}

test('each limited notify is told later, with its own fields, though the clock moves between them', async () => {
  const { put, temp, pass, pager, clock } = await start();
  const limited = (to) => notify(to, '', `${LIMIT}<field name="${to}" value="v"/>`);
  await put('hot', state(limited('crew'), limited('lead')));
  await temp(95, 20);
  let [ticks, step] = [0, 1];
  for (const name of ['now', 'uptime']) {
    const read = clock[name].bind(clock);
    clock[name] = () => read() + (ticks += step);
  }
  await temp(96);
  step = 0;
  await pass(11 * MINUTE);
  await pass(MINUTE);
  const late = pager.sent.slice(2).map(({ to, text }) => `${to} ${text}`);
  expect(late.sort()).toEqual(['crew hot (a): crew: 96', 'lead hot (a): lead: 96']);
});

test('a notify that a limit holds back is not lost to another that sends to the same name', async () => {
  const { put, temp, pass, heard } = await start();
  await put('hot', state(notify('crew', 'title="limited"', LIMIT), notify('crew', 'title="free"')));
  await temp(95, 20, 96);
  await pass(11 * MINUTE);
  expect(heard('crew')).toEqual(['limited', 'free', 'free', 'limited']);
});

test("the all-clear of a deleted subscription has its title, and the reason beside the user's fields", async () => {
  const { put, temp, call, settle, pager } = await start();
  const field = `<field name="reason" value="'fan'"/>`;
  await put('hot', state(notify('crew', 'cleared="true" title="{{ key }} is hot"', field)));
  await temp(95);
  await call('subscriptions.delete', { id: 'hot' });
  await settle();
  const reason = 'The subscription was deleted.';
  expect(pager.sent[1]).toMatchObject({ reason, text: `Cleared: a is hot: ${reason} reason: 'fan'` });
  expect((await call('inbox.list')).items[0]).toMatchObject({ reason, match: { fields: { reason: 'fan' } } });
});

test('an edit of severity, title and cleared reaches an active alarm', async () => {
  const { put, temp, alarm, heard, call, settle } = await start();
  await put('hot', state(notify('crew', 'severity="critical"')));
  await temp(95);
  await put('hot', state(notify('crew', 'severity="info" title="{{ event.v }}" cleared="true"')));
  expect.soft(await alarm()).toMatchObject({ severity: 'info', title: '95', active: true, count: 1 });
  await temp(20);
  expect.soft(heard('crew')).toEqual(['hot (a)', 'Cleared: 95']);

  await temp(96);
  await put('hot', state(notify('crew')));
  await call('subscriptions.delete', { id: 'hot' });
  await settle();
  expect(heard('crew').slice(2)).toEqual(['96']);
});

test('an edit that puts a tier before the active one neither loses its all-clear nor sends another', async () => {
  const { put, temp, alarm, heard } = await start();
  await put('hot', state(notify('lead', 'when="v >= 100" severity="major" cleared="true"')));
  await temp(105);
  await put('hot', tiers());
  expect.soft(await alarm()).toMatchObject({ severity: 'critical' });
  await temp(20);
  expect.soft([heard('crew'), heard('lead')]).toEqual([[], ['hot (a)', 'Cleared: hot (a)']]);
  await temp(105);
  await put('hot', tiers('cleared="true" title="warm"'));
  await temp(20);
  expect([heard('crew'), heard('lead').slice(2)]).toEqual([[], ['hot (a)', 'Cleared: hot (a)']]);
});

test.each(['cleared="true"', ''])('an all-clear that another tier (%s) overtook is sent at its end', async (low) => {
  const { put, temp, pass, pager, heard } = await start();
  await put('hot', tiers(low));
  await temp(105);
  pager.answer = failing({ retry: true });
  await temp(20);
  pager.answer = () => {};
  await temp(95);
  await pass(MINUTE);
  expect(heard('lead')).toEqual(['hot (a)']);
  await temp(20);
  expect([heard('lead'), heard('crew').length]).toEqual([['hot (a)', 'Cleared: hot (a)'], low ? 2 : 1]);
});

test('whoever heard by a name that an edit has replaced gets one all-clear', async () => {
  const { put, temp, call, heard } = await start();
  await call('groups.put', { name: 'old', add: ['crew', 'lead'] });
  await put('hot', state(notify('old', 'cleared="true"')));
  await temp(95);
  await put('hot', state(notify('lead', 'cleared="true"')));
  await temp(20);
  expect(['crew', 'lead'].map(heard)).toEqual(Array(2).fill(['hot (a)', 'Cleared: hot (a)']));
});

test('actions that a limit held back are done when it ends, and are answered and undone', async () => {
  const { put, temp, pass, call, alarm, done } = await start();
  const actions = ['match', 'acknowledged', 'cleared']
    .map((on) => `<publish topic="out" on="${on}">${on} {{ event.v }} {{ severity }}</publish>`)
    .join('');
  const acknowledge = async () => call('alarms.acknowledge', { id: (await alarm()).id });
  await put('hot', state(notify('crew', '', LIMIT + actions)));
  await temp(95, 20, 96);
  await put('hot', state(notify('crew', 'severity="major"', LIMIT + actions)));
  await acknowledge();
  expect.soft(await done()).toEqual(['match 95 minor', 'cleared 20 minor', 'acknowledged 96 major']);
  await pass(11 * MINUTE);
  await temp(21);
  expect((await done()).slice(3)).toEqual(['match 96 major', 'acknowledged 96 major', 'cleared 96 major']);
  await until(async () => (await call('actions.list', { state: 'waiting' })).actions).toEqual([]);
});

test('saving warns of what would go wrong in silence, and of nothing that is right', async () => {
  const { put, call, broker } = await start();
  const warningsOf = async (inner, attributes = '') =>
    (await put('hot', state(notify('crew', attributes, inner)))).warnings.map(({ message }) => message);
  await put('offline', 'state(link) [when up = false]');
  await put('plain', 'door');
  const field = '<field name="peak" value="v"/>';
  for (const [inner, warning, attributes] of [
    ['<inhibit by="ofline"/>', /no subscription "ofline".*Did you mean "offline"/],
    ['<inhibit by="plain"/>', /plain raises no alarm/],
    ['<publish topic="a/{{ kye }}"/>', /no variable kye.*Did you mean key/],
    ['<publish topic="a">{% if evnt.v %}x{% endif %}</publish>', /Did you mean event/],
    [`${field}<publish topic="a">{{ fields.peek }}</publish>`, /Did you mean fields.peak/],
    [field, /Did you mean fields.peak/, 'title="{{ peak }}"'],
    ['', /Liquid is wrong/, 'title="{{ key | upcas }}"'],
    ['<publish topic="a">{"v": {{ event.v }},}</publish>', /not valid JSON/],
    [`<publish topic="a">{ v: {{ event.v }} }</publish>`, /not valid JSON/],
    ['<publish topic="a" type="application/json">OFF</publish>', /not valid JSON/],
  ])
    expect.soft(await warningsOf(inner, attributes), inner).toEqual([expect.stringMatching(warning)]);
  const right = `${field}<inhibit by="offline"/><inhibit by="hot"/>
    <publish topic="a/{{ key }}">{% assign n = fields.peak %}{{ n }} {{ title }} {{ severity }}</publish>
    <publish topic="a" type="text/plain">{not JSON}</publish><publish topic="a">[{{ key }}] is hot</publish>
    <publish topic="a">[{% for e in events %}{"v": {{ e.data.v }}}{% unless forloop.last %},{% endunless %}{% endfor %}]</publish>`;
  expect(await warningsOf(right, 'title="{% capture t %}{{ key }}{% endcapture %}{{ t }}"')).toEqual([]);

  await call('accounts.put', { name: 'ann', role: 'analyst', subscribe: ['temp'] });
  const text = state(notify('crew', '', '<inhibit by="ofline"/>'));
  const { problems } = await broker.api.as({ name: 'ann', role: 'analyst' }).call('subscriptions.check', { text });
  expect.soft(problems).toMatchObject([{ message: expect.not.stringContaining('offline') }]);

  const wordings = { default: { text: '{{ recipent.name }} {{ links.acknowledge }} {{ fields.any }} {{ reason }}' } };
  expect((await call('templates.put', { name: 'page', wordings })).warnings).toEqual([
    expect.stringMatching(/text for default.*Did you mean recipient/),
  ]);
});
