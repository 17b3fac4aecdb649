import { expect, test } from 'vitest';
import { seeded } from '../../conformance/seeded.ts';
import { SendError } from '../../sdk/internal.ts';
import { reachingBroker } from '../notifications/rig.ts';

const [SECOND, MINUTE, HOUR] = [1000, 60_000, 3_600_000];
const KEYS = ['k0', 'k1', 'k2'];
const SEEDS = Array.from({ length: Number(process.env.RUNS ?? 2) }, (_, n) => n + 1);

/** Each line of a message names an alarm and what it says of it. */
const WORDS = '{{ key }}={% if cleared %}over{% else %}active{% endif %}';

const TELLING = '<inhibit by="site"/><send to="crew" template="line"/><send to="lead" template="line" after="5m"/>';
const TIERS = [
  `<notify when="v &lt; 100" cleared="true"><limit once-per="10m"/>${TELLING}</notify>`,
  `<notify when="v >= 100" severity="critical" cleared="true">${TELLING}</notify>`,
];

/** An edit of the threshold may also change the order of the tiers. */
const subscription = (limit, by = 'k') => `<subscription by="${by}">
  <state when="v > ${limit}"><event topic="temp"/></state>
  ${(limit % 2 ? TIERS : TIERS.toReversed()).join('')}
</subscription>`;

/** A broker with three people on two channels, what is true as a model knows it, and what each has been told. */
async function world() {
  const model = { alarms: new Map(), isSiteDown: false, wrong: [], last: new Map(), failing: new Set() };
  const self = { model };
  const hear = (channel) => (message) => {
    if (model.failing.has(channel)) throw new SendError('Not now', { retry: true });
    for (const [, key, said] of message.text.matchAll(/(k\d)=(\w+)/g)) {
      const { isActive = false, isAnswered } = model.alarms.get(key) ?? {};
      if ((said === 'active') !== isActive) model.wrong.push(`${message.to} heard ${key}=${said}`);
      else if (isActive && isAnswered) model.wrong.push(`${message.to} heard of ${key}, which was answered`);
      model.last.set(`${message.to.split('-')[0]} ${key}`, said);
    }
  };
  self.start = async (options) => {
    const started = await reachingBroker(options, {}, { pager: hear('pager'), chat: hear('chat') });
    return Object.assign(self, started);
  };
  await self.start();
  await self.call('templates.put', {
    name: 'line',
    wordings: {
      default: {
        title: 'T',
        text: WORDS,
        digest: `{% for m in matches %}${WORDS.replaceAll(/key|cleared/g, 'm.$&')} {% endfor %}`,
      },
    },
  });
  await self.person('a', ['pager:a-1', 'chat:a-2'], { groups: ['crew'] });
  await self.person('b', ['chat:b-1'], { groups: ['crew'] });
  await self.person('lead', ['pager:lead-1']);
  await self.put('site', 'state(link) [when up = false]');
  await self.put('hot', subscription(90));
  return self;
}

test.each(SEEDS)(
  'through a random timeline, nobody is told what is not so, and nothing goes untold (seed %i)',
  async (seed) => {
    const random = seeded(seed);
    const pick = (list) => list[random(list.length)];
    const w = await world();
    const { model } = w;
    const listed = async (key) =>
      (await w.call('alarms.list', { subscription: 'hot' })).alarms.find((it) => it.key === key);
    const mutes = [];
    let by = 'k';
    const flip = async (key = pick(KEYS)) => {
      const isActive = !model.alarms.get(key)?.isActive;
      model.alarms.set(key, { isActive, isAnswered: false });
      await w.publish('temp', { k: key, j: key, v: isActive ? pick([99, 99, 105]) : 10 });
    };
    const link = (up) => w.publish('link', { up });
    const unmute = (id) => w.call('mutes.delete', { id }).catch(() => undefined);
    const steps = [
      ...Array(7).fill(flip),
      ...Array(3).fill(() => w.pass(pick([SECOND, 20 * SECOND, 2 * MINUTE, 6 * MINUTE]))),
      async (key = pick(KEYS)) => {
        const alarm = await listed(key);
        if (alarm?.active) model.alarms.get(key).isAnswered = true;
        if (alarm) await w.call('alarms.acknowledge', { id: alarm.id });
      },
      async () => {
        const alarm = await listed(pick(KEYS));
        if (alarm) await w.call('alarms.shelve', { id: alarm.id, for: pick(['1m', '10m']) });
      },
      async () =>
        mutes.push(
          (
            await w.call('mutes.create', {
              for: pick(['1m', '20m']),
              ...pick([{}, { key: pick(KEYS) }, { recipient: 'a' }]),
            })
          ).id,
        ),
      () => mutes.length && unmute(mutes.pop()),
      () => w.call('recipients.put', { id: pick(['a', 'b']), quiet: pick([null, { from: '00:00', to: '03:00' }]) }),
      () => ((channel) => model.failing.delete(channel) || model.failing.add(channel))(pick(['pager', 'chat'])),
      () => link(random(3) > 0),
      () => w.put('hot', subscription(80 + random(15), by)),
      async () => {
        if (random(3)) return;
        for (const alarm of model.alarms.values()) alarm.isActive = false;
        await w.put('hot', subscription(90, (by = by === 'k' ? 'j' : 'k')));
      },
      async () => {
        await w.broker.stop();
        await w.start({ dataDir: w.dataDir, clock: w.clock });
      },
    ];
    for (let n = 0; n < 90; n++) {
      await pick(steps)();
      await w.settle();
      expect(model.wrong, `at step ${n}`).toEqual([]);
    }

    model.failing.clear();
    await link(true);
    for (const id of mutes) await unmute(id);
    for (const id of ['a', 'b']) await w.call('recipients.put', { id, quiet: null });
    for (const time of [11 * MINUTE, 16 * MINUTE, HOUR / 2]) await w.pass(time);
    expect(model.wrong).toEqual([]);
    for (const [key, { isActive, isAnswered }] of model.alarms) {
      expect((await listed(key))?.active ?? false, key).toBe(isActive);
      const heard = ['a', 'b', 'lead'].map((id) => model.last.get(`${id} ${key}`));
      if (!isActive) expect(heard, key).not.toContain('active');
      else if (!isAnswered) expect(heard, key).toEqual(['active', 'active', 'active']);
    }
    expect(model.last.size).toBeGreaterThan(0);
  },
);
