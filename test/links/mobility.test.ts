import { expect, onTestFinished, test } from 'vitest';
import { connect, roam } from '../../client/node.ts';
import { refusal } from '../native/client.ts';
import { carried, numbers, site, soon } from './mesh-rig.ts';
import { range } from './support.ts';

async function clientOf(url, options = {}) {
  const client = await connect({ url, retry: { first: 5, longest: 20 }, ...options });
  onTestFinished(() => client.close());
  return client;
}

async function take(roaming, count) {
  const events = [];
  while (events.length < count) events.push((await roaming.next()).value);
  return numbers(events);
}

test('a client moves between two brokers 100 times under load, and loses and repeats nothing', async () => {
  const home = await site('home');
  const away = await site('away', { brokers: [{ url: home.native }] });
  const sites = [home, away];
  const roaming = await roam(await clientOf(home.native), { follow: [{ topic: 'load/#' }, { topic: 'load/0' }] });
  await expect.poll(() => carried(away)).toContain('out: load/#');

  const got = [[], []];
  const reading = (async () => {
    for await (const { topic, data } of roaming) got[Number(topic.at(-1))].push(data.n);
  })();
  let isMoving = true;
  const loads = sites.map(async (each, at) => {
    const publisher = await each.signIn();
    let sent = 0;
    while (isMoving)
      await Promise.all(
        range(0, 10).map(() => publisher.call('publish', { topic: `load/${at}`, data: { n: sent++ } })),
      );
    return sent;
  });
  for (let move = 1; move <= 100; move++) {
    // Every third leaves without a word.
    if (move % 3) await roaming.moveOut();
    await roaming.moveIn({ url: sites[move % 2].native });
    const before = got.flat().length;
    await expect.poll(() => got.flat().length, { interval: 1 }).toBeGreaterThan(before);
  }
  isMoving = false;
  const sent = await Promise.all(loads);
  await expect.poll(() => got.every((each, at) => each.at(-1) === sent[at] - 1)).toBe(true);
  await roaming.end();
  await reading;
  expect(got).toEqual(sent.map((count) => range(0, count)));
  await expect.poll(() => carried(away)).toEqual([]);
});

test('a hold outlasts its broker, a link and its program, and the last to move in has it', async () => {
  const home = await site('home');
  const door = await home.door();
  const away = await site('away', { brokers: [{ url: door.url }] });
  const first = await roam(await clientOf(home.native), { follow: [{ topic: 'job/#', when: 'n >= 0' }] });
  await home.send('job/a', [-1, ...range(0, 5)]);
  expect(await take(first, 2)).toEqual([0, 1]);
  const place = await first.moveOut();
  await home.send('job/a', range(5, 1200), { priority: 9 });
  await home.stop();
  await home.start();
  await home.send('job/a', [1200]);

  await soon([away], () => away.peer('home')).toMatchObject({ state: 'up' });
  const second = await roam(await clientOf(away.native), place);
  expect(await take(second, 700)).toEqual(range(2, 702));
  door.cut();
  await home.stop();
  await home.start();
  const rest = take(second, 499);
  door.restore();
  await soon([away], () => away.peer('home')).toMatchObject({ state: 'up' });
  expect(await rest).toEqual(range(702, 1201));

  const waiting = second.next().catch((error) => error);
  const third = await roam(await clientOf(home.native), second.place);
  expect(await waiting).toMatchObject({ status: 409, message: expect.stringContaining('Another client') });
  for (const verb of ['stop', 'start']) await home.api.call(`services.${verb}`, { id: 'protocol.mobility' });
  await home.send('job/a', [1201]);
  expect(await take(third, 1)).toEqual([1201]);
});

test('only the same user may move in, and holds are bounded', async () => {
  const limits = { 'protocol.mobility': { maxEvents: 3, maxHoldsPerUser: 1, keepFor: '1h' } };
  const home = await site('home', { accounts: ['link'] }, limits);
  const linkToken = await home.account('link', { subscribe: ['open/#'] });
  const away = await site('away', { brokers: [{ url: home.native, token: linkToken }] });
  const signIn = async (at, user, rights?) => at.signIn('tcp', { token: await at.account(user, rights) });
  const [driver, other] = [await signIn(home, 'driver', { subscribe: ['van/#'] }), await signIn(home, 'other')];

  expect(await driver.ask('move-next')).toEqual(refusal(409, 'out of sequence'));
  expect(await driver.ask('move-start', { follow: [{ topic: 'wages' }] })).toEqual(refusal(403, 'may not read'));
  expect(await driver.ask('move-start', { follow: [{ topic: 'van/1', when: 'n >' }] })).toEqual(
    refusal(400, 'character'),
  );
  expect(await driver.ask('move-start', { follow: ['van/1'] })).toEqual(refusal(400, 'follow'));
  const { ticket } = await driver.call('move-start', { follow: [{ topic: '#' }] });
  expect(await driver.ask('move-start', { follow: [{ topic: 'van/2' }] })).toEqual(refusal(429, 'End some'));
  expect(await driver.ask('move-in', { ticket: 'x' })).toEqual(refusal(400, 'no ticket'));
  expect(await driver.ask('move-in', { ticket: `${ticket}x` })).toEqual(refusal(404, 'No hold'));
  expect(await driver.ask('move-in', { ticket: 'nowhere.x' })).toEqual(refusal(503, 'No link'));
  await home.send('wages', [9]);
  await home.send('van/1', range(0, 5));

  await expect.poll(() => away.peer('home')).toMatchObject({ state: 'up' });
  for (const client of [other, await signIn(away, 'other')])
    for (const type of ['move-in', 'move-end'])
      expect(await client.ask(type, { ticket })).toEqual(refusal(403, 'not for'));
  const abroad = await signIn(away, 'driver');
  expect(await abroad.call('move-in', { ticket })).toMatchObject({ held: 3 });
  expect(await abroad.ask('move-next')).toEqual(refusal(403, 'link on the way may not read van/1'));

  await driver.call('move-in', { ticket });
  const { events, dropped } = await driver.call('move-next');
  expect([numbers(events), dropped]).toEqual([[0, 1, 2], 2]);
  await driver.call('move-out', { after: events[0].position });
  expect(await driver.call('move-in', { ticket })).toMatchObject({ held: 2 });

  const theirs = await other.call('move-start', { follow: [{ topic: '#' }] });
  await home.api.call('accounts.delete', { name: 'other' });
  expect(await (await signIn(home, 'other')).ask('move-in', { ticket: theirs.ticket })).toEqual(
    refusal(404, 'No hold'),
  );
  home.clock.advance(3_700_000);
  expect(await driver.ask('move-in', { ticket })).toEqual(refusal(404, 'not used for 1h'));
});
