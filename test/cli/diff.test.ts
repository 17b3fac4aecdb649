import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { block } from '../docs/pages.ts';
import { reachingBroker } from '../notifications/rig.ts';
import { folderWith, tocsinHere } from './tocsin.ts';

const HOUR = 3_600_000;
const hot = (limit, to = 'day') =>
  `<subscription id="hot" by="k"><event topic="A" when="v > ${limit}"/><notify><send to="${to}"/></notify></subscription>`;

/** Each hour has one event, and another recipient on call. */
async function plant() {
  const started = await reachingBroker();
  const { call, person, put, publish, clock } = started;
  await person('one', ['pager:1'], { groups: ['day'] });
  await person('two', ['pager:2'], { groups: ['day'] });
  await call('rotas.put', { name: 'duty', members: ['one', 'two'], start: '2026-01-05T00:00', every: '1h' });
  await put('hot', hot(5));
  await put('twice', 'repeat(matches/hot) [times 2] [within 1d] ==> Notify { send [to duty] }');
  await put('other', 'A');
  for (const v of [6, 4, 9, 4]) {
    await publish('A', { k: '@all | `x`', v });
    clock.advance(HOUR);
  }
  return { ...started, preview: (subscriptions, more) => call('changes.preview', { subscriptions, ...more }) };
}

test('a preview has the matches gained and lost, also downstream, and who would have been told', async () => {
  const { preview, matches, pager, settle } = await plant();
  await settle();
  const sent = pager.sent.length;
  const lower = await preview({ hot: hot(3), other: '<event topic="A"/>' });
  expect(lower.subscriptions).toEqual([
    { id: 'hot', change: 'edited', before: 2, after: 4, gained: 2, lost: 0, altered: 0 },
    { id: 'twice', change: 'downstream', before: 1, after: 2, gained: 2, lost: 1, altered: 0 },
  ]);
  expect(
    lower.matches.map(({ time, subscription, change }) => `${time.slice(11, 13)} ${subscription} ${change}`).sort(),
  ).toEqual(['01 hot gained', '01 twice gained', '02 twice lost', '03 hot gained', '03 twice gained']);
  expect(lower.told).toEqual([
    { to: 'two', gained: 4, lost: 0 },
    { to: 'one', gained: 2, lost: 1 },
  ]);

  expect(await preview({ hot: hot(5, 'two') })).toMatchObject({
    subscriptions: [
      { altered: 2, gained: 0 },
      { before: 1, after: 1, altered: 0, gained: 0 },
    ],
    matches: [{ before: 'tells day', after: 'tells two' }, {}],
    told: [{ to: 'one', gained: 0, lost: 2 }],
  });
  expect((await preview({ hot: null })).subscriptions).toMatchObject([{ change: 'deleted', lost: 2 }, { lost: 1 }]);
  expect((await preview({ other: null })).subscriptions).toMatchObject([{ lost: 4 }]);
  expect((await preview({ fresh: 'matches/hot' }, { from: '150m' })).subscriptions).toMatchObject([
    { change: 'added', gained: 1 },
  ]);
  await expect(preview({ hot: null }, { from: '7' })).rejects.toThrow('how long ago, as 2h');
  await expect(preview({ hot: 'matches/twice' })).rejects.toThrow('feed each other');
  await settle();
  expect([(await matches('hot')).length, pager.sent.length]).toEqual([2, sent]);
});

test('a long replay goes on over several calls', async () => {
  const { preview, call, publish } = await plant();
  await Promise.all(Array.from({ length: 900 }, (_, n) => publish('A', { k: n, v: 4 })));
  let answer = await preview({ hot: hot(3) }, { seconds: 0 });
  expect(answer.more).toBe(true);
  while (answer.more) answer = await call('changes.preview', { next: answer.next, seconds: 0 });
  expect(answer.subscriptions).toMatchObject([{ gained: 902, lost: 0 }, { after: 452 }]);
});

test('tocsin diff holds a folder against the broker, and prints Markdown in which a key stays text', async () => {
  const { url, token } = await plant();
  const cwd = folderWith({});
  mkdirSync(join(cwd, 'rules/deep'), { recursive: true });
  const diff = (...flags) =>
    tocsinHere(
      [...block('tests', 'tocsin diff').body.trim().split(' ').slice(1), '--url', url, '--token', token, ...flags],
      { cwd },
    );
  const save = (text) => writeFileSync(join(cwd, 'rules/deep/hot.xml'), text);
  save(`<!-- The same -->\n${hot(5)}`);
  expect((await diff()).stdout).toContain('Nothing would change');
  save(hot('> 5'));
  expect(await diff()).toMatchObject({
    status: 1,
    stdout: '',
    stderr: expect.stringMatching(/^rules.deep.hot.xml:1:\d+: /),
  });
  save(hot(7));
  const { status, stdout } = await diff();
  expect([status, stdout]).toEqual([
    0,
    expect.stringMatching(/^\*\*0 matches gained, 2 lost, 0 altered\*\*, over 4 events/),
  ]);
  expect(stdout).toMatch(/\| lost +\| 2026-01-05T00:00:00.000Z \| `hot` +\| `@all \\\| ˋxˋ` +\| `tells day` +\|/);
  expect(JSON.parse((await diff('--complete', '--json')).stdout).subscriptions.map(({ change }) => change)).toEqual([
    'edited',
    'deleted',
    'deleted',
  ]);
});
