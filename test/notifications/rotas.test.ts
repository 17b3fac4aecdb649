import ICAL from 'ical.js';
import { expect, onTestFinished, test } from 'vitest';
import { startTocsin } from '../../bench/support/tocsin.js';
import { spanAt } from '../../broker/features/alerting/people/shifts.ts';
import { loadZones } from '../../broker/features/alerting/people/zones.ts';
import { temporaryFolder } from '../support/folder.ts';
import { reachingBroker, until } from './rig.ts';

const [MINUTE, HOUR] = [60_000, 3_600_000];
const hot = (sends, topic = 'temp') =>
  `<subscription by="k"><state when="v > 90"><event topic="${topic}"/></state><notify cleared="true">${sends}</notify></subscription>`;

/** The day shift hands over ten minutes after the test's clock starts. */
async function start(options) {
  const started = await reachingBroker(options);
  const { call, person, publish, settle, pass, pager } = started;
  if (!options?.dataDir) {
    for (const id of ['day', 'night', 'spare']) await person(id, [`pager:${id}`]);
    await call('rotas.put', { name: 'duty', members: ['day', 'night'], start: '2026-01-04T12:10', every: '12h' });
  }
  return {
    ...started,
    temp: (k, v) => publish('temp', { k, v }).then(settle),
    wait: (duration) => pass(duration).then(() => pass(1000)),
    heard: () => pager.sent.map(({ to, title }) => `${to} ${title}`),
  };
}

test('handovers keep to the clocks of the zone when those change', async () => {
  await loadZones();
  const turns = (start, every, from, count) => {
    const rota = { members: ['a', 'b'], start, every, zone: 'Europe/Berlin', overrides: [] };
    let time = Date.parse(from);
    return Array.from({ length: count }, () => {
      const span = spanAt(rota, time);
      expect(spanAt(rota, span.until - 1)).toEqual(span);
      time = span.until;
      return `${span.recipient} ${new Date(time).toISOString().slice(5, 16)}`;
    });
  };
  expect(turns('2026-03-16T09:00', '7d', '2026-03-17T00:00Z', 2)).toEqual(['a 03-23T08:00', 'b 03-30T07:00']);
  // In March there is no 02:30, and in October there are two.
  expect(turns('2026-03-28T02:30', '1d', '2026-03-28T12:00Z', 2)).toEqual(['a 03-29T01:30', 'b 03-30T00:30']);
  expect(turns('2026-10-24T02:30', '1d', '2026-10-24T12:00Z', 2)).toEqual(['a 10-25T00:30', 'b 10-26T01:30']);
  expect(turns('2026-10-25T01:00', '1h', '2026-10-24T23:00Z', 3)).toEqual([
    ...['a 10-25T00:00', 'b 10-25T02:00', 'a 10-25T03:00'],
  ]);
});

test('a handover passes on what is active and unanswered, and both hear of its end', async () => {
  const { put, temp, wait, heard, call } = await start();
  await put('hot', hot('<send to="duty" digest="off"/>'));
  for (const key of ['open', 'answered', 'over']) await temp(key, 95);
  await temp('over', 20);
  const { alarms } = await call('alarms.list');
  await call('alarms.acknowledge', { id: alarms.find(({ key }) => key === 'answered').id });
  await wait(11 * MINUTE);
  expect((await call('rotas.get', { name: 'duty' })).onCall).toBe('night');
  expect(heard().slice(4)).toEqual(['night hot (open)']);
  await temp('open', 20);
  expect(heard().slice(5).sort()).toEqual([expect.stringMatching(/^day Cleared/), expect.stringMatching(/^night Cl/)]);
});

test('an escalation goes, once, to whoever is on call when it falls due', async () => {
  const { put, temp, wait, heard } = await start();
  await put('hot', hot('<send to="spare"/><send to="duty" after="15m"/>'));
  await temp('a', 95);
  await wait(11 * MINUTE);
  expect(heard()).toEqual(['spare hot (a)']);
  await wait(5 * MINUTE);
  expect(heard()).toEqual(['spare hot (a)', 'night hot (a)']);
});

test('an override, a removal and a handover while the broker was down are all handovers', async () => {
  const first = await start();
  await first.put('hot', hot('<send to="duty"/>'));
  await first.temp('a', 95);
  const overrides = [{ recipient: 'spare', from: '2026-01-05T00:00', until: '2026-01-05T00:05' }];
  await first.call('rotas.put', { name: 'duty', overrides });
  await first.wait(1000);
  expect(first.heard()).toEqual(['day hot (a)', 'spare hot (a)']);
  await first.broker.stop();
  first.clock.advance(HOUR);

  const { wait, heard, call } = await start({ dataDir: first.dataDir, clock: first.clock });
  await wait(1000);
  await call('recipients.delete', { id: 'night' });
  await wait(1000);
  expect(heard()).toEqual(['night hot (a)', 'day hot (a)']);
  expect(await call('rotas.get', { name: 'duty' })).toMatchObject({ members: ['day', null], onCall: 'day' });
});

test('with nobody on call a send is a dead letter, and the first to come on call is told', async () => {
  const { put, temp, wait, heard, call, log } = await start();
  await call('rotas.put', { name: 'duty', start: '2026-01-05T00:05' });
  expect((await put('hot', hot('<send to="duty"/>'))).warnings ?? []).toEqual([]);
  await temp('a', 95);
  expect((await log({ state: 'dead' }))[0].attempts[0].answer).toContain('Nobody is on call in the rota "duty"');
  await wait(6 * MINUTE);
  expect(heard()).toEqual(['day hot (a)']);
});

test('bad rotas are refused, with the place', async () => {
  const { call, person } = await start();
  const override = (from, until) => ({ overrides: [{ recipient: 'day', from, until }] });
  for (const [change, words] of [
    [{ name: 'day' }, '"day" is a recipient'],
    [{ name: 'other' }, 'needs members'],
    [{ members: ['nigth'] }, 'Did you mean "night"'],
    [{ start: '2026-02-30T09:00' }, 'start cannot be'],
    [{ every: '5m' }, 'from 1h to 366d'],
    [{ zone: 'Mars/Olympus' }, 'not a time zone'],
    [override('soon', '2026-01-06T00:00'), 'overrides[0].from cannot be'],
    [override('2026-01-07T00:00', '2026-01-06T00:00Z'), 'does not end after it begins'],
    [{ title: 'Late', ifRevision: 'stale' }, 'duty'],
  ])
    await expect(call('rotas.put', { name: 'duty', ...change })).rejects.toThrow(words);
  await expect(person('duty', [])).rejects.toThrow('"duty" is a rota');
  await expect(call('groups.put', { name: 'duty' })).rejects.toThrow('"duty" is a rota');
});

test('a narrow account cannot change a rota, or its people, on which hidden alerts depend', async () => {
  const { call, put, broker } = await start();
  await put('pay', hot('<send to="duty"/>', 'hr/pay'));
  await call('accounts.put', { name: 'narrow', role: 'analyst', subscribe: ['plant/#'], password: 'a long one' });
  const narrow = broker.api.as({ name: 'narrow', role: 'analyst' });
  for (const [name, input] of [
    ['rotas.put', { name: 'duty', members: ['spare'] }],
    ['rotas.delete', { name: 'duty' }],
    ['recipients.delete', { id: 'night' }],
  ])
    await expect(narrow.call(name, input)).rejects.toThrow('Alerts on topics that you may not read');
  const own = { name: 'own', members: ['spare'], start: '2026-01-01T00:00' };
  expect(await narrow.call('rotas.put', own)).toMatchObject({ onCall: 'spare' });
});

test('a calendar program reads the feed with no account, until the link is revoked', async () => {
  const { call } = await start();
  const overrides = [{ recipient: 'spare', from: '2026-01-05T03:00', until: '2026-01-05T05:00+01:00' }];
  await call('rotas.put', { name: 'duty', title: 'Plant; hall, 2', overrides });
  const { url } = await call('rotas.link', { name: 'duty' });
  const response = await fetch(url);
  expect(response.headers.get('content-type')).toContain('text/calendar');
  const calendar = new ICAL.Component(ICAL.parse(await response.text()));
  const events = calendar.getAllSubcomponents('vevent').map((each) => new ICAL.Event(each));
  expect(events.slice(1, 4).map(({ summary, startDate, endDate }) => `${summary} ${startDate} ${endDate}`)).toEqual([
    'Plant; hall, 2: night 2026-01-05T00:10:00Z 2026-01-05T03:00:00Z',
    'Plant; hall, 2: spare (standing in) 2026-01-05T03:00:00Z 2026-01-05T04:00:00Z',
    'Plant; hall, 2: night 2026-01-05T04:00:00Z 2026-01-05T12:10:00Z',
  ]);
  expect(new Set(events.map(({ uid }) => uid)).size).toBe(events.length);
  await call('rotas.link', { name: 'duty', revoke: true });
  await until(async () => (await fetch(url)).status).toBe(404);
});

test('the built command serves the feed too, though it loads the calendar library only then', async () => {
  const tocsin = await startTocsin(temporaryFolder());
  onTestFinished(() => tocsin.stop());
  await tocsin.call('PUT', '/api/recipients/one', { addresses: [] });
  await tocsin.call('PUT', '/api/rotas/duty', { members: ['one'], start: '2026-01-04T12:10', every: '12h' });
  const { url } = await tocsin.call('POST', '/api/rotas/duty/link');
  expect(await (await fetch(url)).text()).toContain('BEGIN:VEVENT');
});
