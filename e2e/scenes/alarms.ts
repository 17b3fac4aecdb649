/** The alarms, their report and the wall board. All their events are made up. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, type Page } from '@playwright/test';
import { button, openView, region } from '../support/console.ts';
import type { httpOf } from '../support/fixtures.ts';

type Http = ReturnType<typeof httpOf>;

const state = (topic: string, when: string, severity: string, title: string, inside = '') =>
  `<subscription by="unit"><state when="${when}"><event topic="demo/${topic}"/></state>
  <notify severity="${severity}" title="${title}">${inside}<send to="night-shift"/></notify></subscription>`;

const SUBSCRIPTIONS = {
  'power-lost': state('power', 'volts &lt; 100', 'critical', 'The {{ key }} hall has no power'),
  overheat: state('temperature', 'value > 90', 'critical', '{{ key }} is at {{ event.value }} °C'),
  'low-pressure': state(
    'pressure',
    'bar &lt; 2',
    'major',
    '{{ key }} has lost pressure',
    '<inhibit by="power-lost" when="hall = other.key"/>',
  ),
  'tank-level': state('level', 'percent > 80', 'minor', '{{ key }} is nearly full'),
  'filter-due': state(
    'filter',
    'hours > 500',
    'info',
    'The filter of {{ key }} is due for a change at the next planned stop',
  ),
};

const pager = createServer((_request, response) => response.end());
export const end = () => pager.close();

async function prepare(page: Page, http: Http) {
  await page.keyboard.press('Escape');
  await page.evaluate(() => void (location.hash = '#/alarms'));
  if ((await http.send('GET', '/api/subscriptions')).includes('overheat')) return;
  const post = (path: string, body: object) => http.send('POST', `/api/${path}`, JSON.stringify(body));
  await once(pager.listen(0, '127.0.0.1'), 'listening');
  const addresses = [{ channel: 'webhook', to: `http://127.0.0.1:${(pager.address() as AddressInfo).port}/` }];
  await http.send('PUT', '/api/recipients/night-shift', JSON.stringify({ addresses }));
  for (const [id, xml] of Object.entries(SUBSCRIPTIONS)) await http.subscribe(id, xml);
  await http.publish('demo/power', { unit: 'east', volts: 0 });
  for (const [unit, hall] of [
    ['pump-1', 'east'],
    ['pump-2', 'west'],
    ['pump-3', 'west'],
  ])
    await http.publish('demo/pressure', { unit, hall, bar: 0.4 });
  for (let n = 0; n < 14; n++) await http.publish('demo/level', { unit: 'tank-2', percent: n % 2 ? 81 : 79 });
  for (const unit of ['fan-1', 'fan-2', 'fan-3']) await http.publish('demo/filter', { unit, hours: 512 });
  for (let n = 0; n < 60; n++) {
    const time = new Date(Date.now() - (60 - n) * 5000).toISOString();
    await http.publish('demo/temperature', { unit: 'press-4', time, value: Math.round(70 + n * n * 0.007 + (n % 2)) });
  }
  const idOf = async (key: string) => JSON.parse(await http.send('GET', `/api/alarms?search=${key}`)).alarms[0].id;
  await post(`alarms/${await idOf('pump-2')}/acknowledge`, {});
  await post(`alarms/${await idOf('fan-1')}/shelve`, { for: '8h' });
  await post(`alarms/${await idOf('press-4')}/comment`, {
    comment: 'The coolant valve sticks. A fitter is on the way.',
  });
  await post('mutes', { subscription: 'filter-due', key: 'fan-2', for: '2h' });
}

const scene = (name: string, open: (page: Page) => Promise<void>) => ({
  name,
  onPhone: true,
  show: (page: Page, http: Http) => prepare(page, http).then(() => open(page)),
});

async function openReport(page: Page) {
  await page.getByRole('tab', { name: 'Report' }).click();
  await expect(region(page, 'Chattering')).toContainText('tank-2');
}

export const scenes = [
  {
    name: 'no-alarms',
    onPhone: true,
    async show(page: Page) {
      await openView(page, 'Alarms');
      await expect(page.getByRole('link', { name: 'Get started' })).toBeVisible();
    },
  },
  scene('alarm-list', (page) => expect(page.getByRole('link', { name: 'press-4' })).toBeVisible()),
  scene('alarms', async (page) => {
    await page.getByRole('link', { name: 'press-4' }).click();
    await expect(page.getByRole('img', { name: 'Chart of value' })).toBeVisible();
  }),
  scene('alarm-report', openReport),
  scene('alarm-proposals', async (page) => {
    await openReport(page);
    await page.getByRole('button', { name: 'Propose a change' }).click();
    await expect(button(page, 'Open in the composer').first()).toBeVisible();
  }),
  scene('alarm-matches', async (page) => {
    await page.getByRole('tab', { name: 'Matches' }).click();
    await expect(page.getByRole('table')).toBeVisible();
  }),
  scene('wall', async (page) => {
    await page.evaluate(() => void (location.hash = '#/wall'));
    await expect(page.getByRole('main', { name: 'Wall board' })).toContainText('press-4');
  }),
];
