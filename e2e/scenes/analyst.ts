/** The analyst's screens, each in a state that is worth a picture. All their events are made up. */
import { expect, type Page } from '@playwright/test';
import { drawn } from '../support/composer.ts';
import { button, openView, region } from '../support/console.ts';
import { chooseFiles } from '../support/files.ts';
import type { httpOf } from '../support/fixtures.ts';

type Http = ReturnType<typeof httpOf>;

const breakIn = (times: number, within: string) => `<subscription id="break-in" by="ip">
  <!-- Guessed passwords, and then a way in -->
  <seq within="${within}">
    <repeat times="${times}" within="5m">
      <event topic="demo/failed" as="miss"/>
    </repeat>
    <event topic="demo/accepted" as="hit" when="user != 'backup'"/>
  </seq>
  <notify topic="alerts/break-in">
    <field name="user" value="hit.user"/>
    <field name="tries" value="count(miss)"/>
  </notify>
</subscription>`;

const LIMITS =
  'machine,line,max,min,owner\n' +
  ['oven', 'press', 'kiln', 'chiller', 'lathe', 'dryer']
    .flatMap((kind, index) =>
      [1, 2, 3].map(
        (n) =>
          `${kind}-${n},${'ABC'[n - 1]},${[250, 90, 900, 8, 70, 120][index]},${[180, 40, 650, -4, 20, 60][index]},${n < 3 ? 'day' : 'night'}-shift`,
      ),
    )
    .join('\n');

/** Six hours of three presses, which now and then run hot. */
function readings() {
  const heats = [[70, 255], [160], [300]];
  const rows = Array.from({ length: 360 }, (_, minute) =>
    heats.map((peaks, press) => {
      const heat = peaks.reduce((sum, peak) => sum + (30 - 2 * press) * Math.exp(-(((minute - peak) / 14) ** 2)), 0);
      const value =
        66 + 4 * press + 2.5 * Math.sin(minute / 23 + 2 * press) + 0.6 * Math.sin(minute * (0.5 + press / 7)) + heat;
      return `${new Date(Date.UTC(2026, 0, 5, 6, minute)).toISOString()},demo/temperature,press-${press + 1},${value.toFixed(1)}`;
    }),
  );
  return ['time,topic,machine,value', ...rows.flat()].join('\n');
}

/** Stores the subscription and publishes its events, unless an earlier scene has. */
async function prepare(page: Page, http: Http) {
  await page.keyboard.press('Escape');
  if ((await http.send('GET', '/api/subscriptions')).includes('"break-in"')) return;
  for (const xml of [breakIn(5, '10m').replace(/ when="[^"]*"/, ''), breakIn(5, '30m'), breakIn(3, '10m')])
    await http.subscribe('break-in', xml);
  await http.send('PUT', '/api/tables/limits', LIMITS, 'text/csv');
  await http.subscribe('locked-out', '[by ip] repeat(demo/failed) [times 4] [within 1m]');
  await http.subscribe(
    'over-limit',
    "[by machine] state(demo/temperature) [when value > lookup('limits', machine, 'max')]",
  );
  // Spread out, so that the timeline has something to show.
  const publish = (topic: string, body: object) => http.publish(topic, body).then(() => page.waitForTimeout(150));
  const attempts: [string, number, string?][] = [
    ['203.0.113.80', 3, 'deploy'],
    ['192.0.2.44', 0, 'user-17'],
    ['198.51.100.4', 3, 'root'],
    ['192.0.2.15', 3, 'backup'],
    ['192.0.2.61', 0, 'user-4'],
    ['203.0.113.7', 3, 'admin'],
    ['198.51.100.23', 4],
    ['192.0.2.201', 2],
  ];
  for (const [ip, misses, user] of attempts) {
    for (let miss = 0; miss < misses; miss++)
      await publish('demo/failed', { ip, user: ['root', 'test', 'admin'][miss % 3] });
    if (user) await publish('demo/accepted', { ip, user });
  }
}

async function openDetection(page: Page, http: Http) {
  await prepare(page, http);
  await openView(page, 'Detection');
  await region(page, 'Subscriptions').getByRole('link', { name: 'break-in' }).click();
  await expect(region(page, 'Tree')).toContainText('waits for');
}

async function openComposer(page: Page, http: Http) {
  await openDetection(page, http);
  await button(page, 'Edit').click();
  await expect(region(page, 'Backtest')).toBeVisible();
  for (const name of ['Back to editing', 'Go back to history'])
    if (await button(page, name).isVisible()) await button(page, name).click();
  await expect(region(page, 'Backtest').getByRole('img')).toHaveAccessibleName(/^3 matches/);
  await drawn(page, 'demo/accepted').click();
  await expect(page.getByRole('group', { name: 'Values seen in user' })).toBeVisible();
}

export const scenes: { name: string; show(page: Page, http: Http): Promise<void> }[] = [
  { name: 'composer', show: openComposer },
  {
    name: 'composer-xml',
    async show(page, http) {
      await openComposer(page, http);
      const tab = page.getByRole('tab', { name: 'XML' });
      if (await tab.isVisible()) await tab.click();
      await expect(region(page, 'XML').getByText('subscription', { exact: true })).toHaveCount(2);
    },
  },
  {
    name: 'stepping',
    async show(page, http) {
      await openComposer(page, http);
      await button(page, 'Step through').click();
      await page.getByRole('slider', { name: 'Step' }).fill('12');
      await expect(region(page, 'This step')).toContainText("'backup'");
    },
  },
  {
    name: 'backtest',
    async show(page, http) {
      await openComposer(page, http);
      await button(page, 'New').click();
      await expect(region(page, 'Canvas')).toContainText('Draw a pattern');
      await chooseFiles(button(page, 'Open a file…'), { 'made-up-presses.csv': readings() });
      await page.getByLabel('When', { exact: true }).fill('value > 90');
      await page.getByLabel('For', { exact: true }).fill('5m');
      await page.getByLabel('Name of the subscription').fill('too-hot');
      await page.getByLabel('Name of the subscription').blur();
      await expect(region(page, 'Backtest').locator('[aria-busy=false]').getByRole('img')).toHaveAccessibleName(
        /^4 matches over value/,
      );
    },
  },
  {
    name: 'recipes',
    async show(page, http) {
      await openComposer(page, http);
      await button(page, 'Recipes').click();
      await button(page, 'An unpaid order').click();
      await expect(page.getByRole('dialog')).toContainText('payments/received');
    },
  },
  {
    name: 'tests',
    async show(page, http) {
      await openDetection(page, http);
      await button(page, 'Keep as a test').click();
      await expect(button(page, 'Kept as a test')).toBeVisible();
      await openComposer(page, http);
      await page.getByRole('textbox', { name: 'When', exact: true }).fill("user = 'root'");
      await page.getByRole('button', { name: /tests? fails?$/ }).click();
      await page.getByText('Why', { exact: true }).first().click();
    },
  },
  {
    name: 'change',
    async show(page, http) {
      await openComposer(page, http);
      await page.getByRole('textbox', { name: 'When', exact: true }).fill("user != 'root'");
      await button(page, 'What would change?').click();
      await expect(page.getByRole('dialog').getByRole('status')).toContainText('1 match gained, 1 lost');
    },
  },
  {
    name: 'rewind',
    async show(page, http) {
      await openDetection(page, http);
      await button(page, 'Rewind').click();
      for (let step = 0; step < 8; step++) await button(page, 'Previous event').click();
      await expect(page.getByRole('group', { name: 'Rewinding' })).toHaveAttribute('aria-busy', 'false');
    },
  },
  {
    name: 'merge',
    async show(page, http) {
      await openComposer(page, http);
      await page.getByRole('textbox', { name: 'When', exact: true }).fill("user != 'root'");
      const stored = await http.send('GET', '/api/subscriptions/break-in');
      await http.subscribe(
        'break-in',
        stored.replace(/within="(\d+)m"/, (_, minutes) => `within="${Number(minutes) + 1}m"`),
      );
      await page.keyboard.press('ControlOrMeta+S');
      await expect(page.getByRole('dialog')).toContainText('Their change');
    },
  },
  {
    name: 'rule',
    async show(page, http) {
      await prepare(page, http);
      const batch = readings()
        .split('\n')
        .slice(1)
        .map((line, id) => {
          const [time, type, machine, value] = line.split(',');
          return {
            specversion: '1.0',
            id: `r${id}`,
            source: 'demo',
            type,
            time,
            data: { machine, value: Number(value) },
          };
        });
      await http.send('POST', '/events/demo/temperature', JSON.stringify(batch), 'application/cloudevents-batch+json');
      await page.evaluate(
        () => void (location.hash = '#/sources?topic=demo/temperature&chart=value&by=machine&above=88&for=2m'),
      );
      await expect(page.getByRole('group', { name: 'Rule' }).getByRole('status')).toHaveText('4 matches');
    },
  },
  { name: 'detection', show: openDetection },
  {
    name: 'match',
    async show(page, http) {
      await openDetection(page, http);
      await region(page, 'Matches').getByRole('button', { name: '203.0.113.7' }).click();
      await expect(region(page, 'Tree').getByText('filled')).toHaveCount(2);
    },
  },
  {
    name: 'why',
    async show(page, http) {
      await openDetection(page, http);
      await page.getByRole('tab', { name: 'Why?' }).click();
      await region(page, 'Why').getByRole('link', { name: 'user-17' }).click();
      await expect(region(page, 'Why')).toContainText('What became of it');
    },
  },
  {
    name: 'automaton',
    async show(page, http) {
      await openDetection(page, http);
      await page.getByRole('tab', { name: 'Automaton' }).click();
      await expect(page.getByRole('figure')).toHaveCount(2);
    },
  },
  {
    name: 'versions',
    async show(page, http) {
      await openDetection(page, http);
      await button(page, 'Versions').click();
      await page.getByRole('list', { name: 'Versions' }).getByRole('button').nth(1).click();
    },
  },
  {
    name: 'tables',
    async show(page, http) {
      await prepare(page, http);
      await openView(page, 'Tables');
      await expect(page.getByLabel('max, row 1', { exact: true })).toHaveValue('250');
    },
  },
];
