/** The first run and the operator's screens. All their events are made up. */
import { expect, type Page } from '@playwright/test';
import { connectAsync } from 'mqtt';
import { button, eventRows, openView, region } from '../support/console.ts';
import type { httpOf } from '../support/fixtures.ts';

type Http = ReturnType<typeof httpOf>;

async function runExamples(page: Page, http: Http) {
  await page.keyboard.press('Escape');
  if ((await http.send('GET', '/api/subscriptions')).includes('simulated')) return;
  await http.send('PUT', '/api/settings/collector.simulator', '{"values": {"rate": 6}}');
  for (const name of ['A factory', 'A login service', 'A stock feed']) {
    await openView(page, 'Start');
    await button(page.getByRole('group', { name }), 'Run it').click();
    await expect(page.getByRole('main', { name: 'Detection' })).toBeVisible();
  }
  const fields = [{ name: 'kwh', type: 'double', required: true }];
  await http.send('PUT', '/api/types', JSON.stringify({ topic: 'demo/meter', fields }));
  await expect(http.publish('demo/meter', { site: 'north', kwh: 'n/a' })).rejects.toThrow('kwh');
  await http.subscribe(
    'demo-archive',
    '<subscription><event topic="simulated/stocks/#"/><notify mode="pull" topic="simulated/archive" when="abs(change) > 3"/></subscription>',
  );
  for (const [clientId, topic] of [
    ['demo-dashboard', 'simulated/alerts/#'],
    ['demo-historian', 'simulated/factory/#'],
  ]) {
    // It ends with the broker.
    const client = await connectAsync(`mqtt://127.0.0.1:${http.ports.mqtt}`, {
      clientId,
      clean: false,
      reconnectPeriod: 0,
    });
    await client.subscribeAsync(topic, { qos: 1 });
  }
  const seconds = async () => JSON.parse(await http.send('GET', '/api/pulse')).times.length;
  await expect.poll(seconds, { timeout: 90_000 }).toBeGreaterThan(40);
}

async function openTopic(page: Page, http: Http, name: string) {
  await runExamples(page, http);
  await openView(page, 'Sources');
  await page.getByRole('treeitem', { name: 'All topics' }).click();
  await page.getByRole('treeitem', { name, exact: true }).click();
  await expect(eventRows(page).nth(5)).toBeVisible();
}

export const scenes: { name: string; show(page: Page, http: Http): Promise<void> }[] = [
  {
    name: 'start',
    async show(page) {
      await openView(page, 'Start');
      await expect(region(page, 'Watch this computer')).toHaveText(/CPU\d+%Memory\d+%Disk\d+%/);
    },
  },
  {
    name: 'overview',
    async show(page, http) {
      await runExamples(page, http);
      await openView(page, 'Overview');
      await expect(region(page, 'Needs attention')).toContainText('rejected');
      await expect(region(page, 'Busiest topics')).toContainText('temperature');
    },
  },
  {
    name: 'sources',
    async show(page, http) {
      await openTopic(page, http, 'simulated/factory/temperature');
      await button(page, 'Chart value').click();
      await expect(region(page, 'Chart of value')).toContainText('press-4');
    },
  },
  {
    name: 'selection',
    async show(page, http) {
      await openTopic(page, http, 'simulated/stocks/trade');
      await eventRows(page).first().hover();
      await eventRows(page).nth(2).click();
      await eventRows(page)
        .nth(5)
        .click({ modifiers: ['ControlOrMeta'] });
      await expect(page.getByRole('button', { name: /^Show \d+ new/ })).toBeVisible();
    },
  },
  {
    name: 'fields',
    async show(page, http) {
      await openTopic(page, http, 'simulated/stocks/trade');
      await button(page, 'Fields…').click();
    },
  },
  {
    name: 'publish',
    async show(page, http) {
      await openTopic(page, http, 'simulated/stocks/trade');
      await button(page, 'Send it again…').click();
      await button(page, 'Save').click();
    },
  },
  {
    name: 'delivery',
    async show(page, http) {
      await runExamples(page, http);
      await openView(page, 'Delivery');
      await region(page, 'Rejected events').getByRole('button').click();
      await expect(region(page, 'Clients')).toContainText('demo-historian');
    },
  },
  {
    name: 'palette',
    async show(page, http) {
      await runExamples(page, http);
      await openView(page, 'Overview');
      await page.keyboard.press('ControlOrMeta+K');
      await page.keyboard.type('st');
      await expect(page.getByRole('option', { name: 'simulated/stocks/trade' })).toBeVisible();
    },
  },
];
