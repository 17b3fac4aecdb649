/** The admin's screens. */
import { resolve } from 'node:path';
import { expect, type Page } from '@playwright/test';
import { button, openView, region } from '../support/console.ts';
import type { httpOf } from '../support/fixtures.ts';

type Http = ReturnType<typeof httpOf>;

async function prepare(page: Page, http: Http) {
  await page.keyboard.press('Escape');
  if ((await http.send('GET', '/api/accounts')).includes('on-call')) return;
  const put = (path: string, body: object) => http.send('PUT', `/api/${path}`, JSON.stringify(body));
  await put('settings/collector.simulator', { values: { rate: 20 } });
  await http.send('POST', '/api/services/collector.simulator/start');
  await http.subscribe(
    'demo-hot',
    '<subscription by="machine"><state when="value > 90"><event topic="simulated/factory/temperature"/></state></subscription>',
  );
  await http.subscribe(
    'demo-guessing',
    '<subscription by="ip"><repeat times="3" within="1m"><event topic="simulated/logins/failed"/></repeat></subscription>',
  );
  await http.send('POST', '/api/services', JSON.stringify({ path: resolve('examples/plugins/rising') }));
  await put('shadow', { id: 'detector.tree' });
  await put('history', { topic: 'simulated/factory/#', maxAge: '30d' });
  await put('accounts/on-call', { role: 'operator', password: 'made-up password' });
  await put('accounts/data-team', { role: 'analyst', password: 'made-up password', subscribe: ['#', '!payroll/#'] });
  await put('accounts/press-line', { publish: ['plant/#'], subscribe: ['plant/commands/#'] });
  await http.send('POST', '/api/accounts/press-line/tokens', '{"label": "gateway"}');
}

async function openService(page: Page, http: Http, id: string) {
  await prepare(page, http);
  await openView(page, 'Services');
  await page.getByRole('listitem', { name: id }).getByRole('link').click();
}

const settingsPage = (name: string, tab: string, text: string) => ({
  name,
  async show(page: Page, http: Http) {
    await prepare(page, http);
    await openView(page, 'Settings');
    await page.getByRole('tab', { name: tab }).click();
    await expect(page.getByRole('tabpanel')).toContainText(text);
  },
});

export const scenes: { name: string; show(page: Page, http: Http): Promise<void> }[] = [
  {
    name: 'services',
    async show(page, http) {
      await openService(page, http, 'detector.tree');
      await expect(region(page, 'Service')).toHaveText(/Same matches\d\d/, { timeout: 90_000 });
      await expect(page.getByRole('listitem', { name: 'notifier.push' })).toContainText('/s');
    },
  },
  {
    name: 'service-settings',
    async show(page, http) {
      await openService(page, http, 'channel.email');
      await button(page, 'Settings…').click();
      await expect(page.getByRole('dialog').getByLabel('Host')).toBeVisible();
    },
  },
  {
    name: 'collector-settings',
    async show(page, http) {
      await openService(page, http, 'collector.poll');
      await button(page, 'Settings…').click();
      await page
        .getByRole('button', { name: /^Add to/ })
        .first()
        .click();
    },
  },
  settingsPage('accounts', 'Accounts', 'press-line'),
  settingsPage('configuration', 'Configuration', 'onfiguration file'),
  settingsPage('limits', 'Limits', 'Max event bytes'),
  settingsPage('history', 'History', '30d'),
  settingsPage('plugins', 'Plug-ins', 'operator.rising'),
  settingsPage('audit', 'Audit log', 'Made a token'),
];
