/** The screens of rotas and weekly mutes, reached as a user would. Their recipients are made up. */
import { expect, type Page } from '@playwright/test';
import { button, openView } from '../support/console.ts';
import type { httpOf } from '../support/fixtures.ts';

type Http = ReturnType<typeof httpOf>;

const dialog = (page: Page) => page.getByRole('dialog');

async function prepare(page: Page, http: Http) {
  if (await dialog(page).count()) await page.keyboard.press('Escape');
  await openView(page, 'People');
  await page.getByRole('tab', { name: 'Rotas' }).click();
  if ((await http.send('GET', '/api/rotas')).includes('plant')) return;
  await http.send('POST', '/api/recipients', 'id\nday-shift\nnight-shift\nsite-manager', 'text/csv');
  await http.send('PUT', '/api/rotas/managers', '{"members": ["site-manager"], "start": "2099-01-05T09:00"}');
  await button(page, 'New rota…').click();
  const form = {
    ...{ Name: 'plant', Title: 'Plant on call', Members: 'day-shift\nnight-shift' },
    ...{ 'First turn begins': '2026-01-05T06:00', 'Time zone': 'Europe/Berlin', 'Hand over every': '12h' },
  };
  for (const [label, text] of Object.entries(form)) await dialog(page).getByLabel(label, { exact: true }).fill(text);
  await button(page, 'Save').click();
  await button(page, 'plant').click();
  await button(page, 'Override…').click();
  await page.getByLabel('Who stands in').fill('site-manager');
  await button(page, 'Save').click();
  await expect(page.getByRole('row', { name: 'plant' })).toContainText('site-manager');
}

async function openMuteForm(page: Page) {
  if (await dialog(page).count()) await page.keyboard.press('Escape');
  await openView(page, 'Alarms');
  await page.getByRole('tab', { name: 'Mutes' }).click();
  await button(page, 'New mute…').click();
  await page.getByLabel('Every week').check();
  await dialog(page).getByLabel('Subscription').fill('overhaet');
  await dialog(page).getByLabel('Why').fill('Weekly cleaning');
}

export const scenes = [
  {
    name: 'rotas',
    async show(page: Page, http: Http) {
      await prepare(page, http);
      await button(page, 'plant').click();
      await button(page, 'Calendar').click();
      await expect(page.getByLabel('Calendar link')).toHaveValue(/^http/);
    },
  },
  {
    name: 'rota-form',
    async show(page: Page, http: Http) {
      await prepare(page, http);
      await button(page, 'plant').click();
      await button(page, 'Edit…').click();
    },
  },
  { name: 'mute-form', show: openMuteForm },
  {
    name: 'mute-warning',
    async show(page: Page) {
      await openMuteForm(page);
      await dialog(page).getByRole('button', { name: 'Mute', exact: true }).click();
      await expect(dialog(page)).toContainText('There is no subscription');
    },
  },
];
