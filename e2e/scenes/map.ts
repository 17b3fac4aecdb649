/** The map of a small plant. Its events and its people are made up. */
import { expect, type Page } from '@playwright/test';
import { button, openView, region } from '../support/console.ts';
import type { httpOf } from '../support/fixtures.ts';

type Http = ReturnType<typeof httpOf>;

const SUBSCRIPTIONS = {
  overheat: `<subscription by="machine"><state when="value > lookup('limits', machine, 'max')"><event topic="simulated/plant/temp"/></state>
    <notify severity="major"><send to="fitters"/><publish topic="simulated/cmnd/{{ key }}">OFF</publish></notify></subscription>`,
  'keeps-overheating': 'repeat(matches/overheat) [times 3] [within 1h] ==> Notify { send [to on-call] }',
  'door-open': 'simulated/plant/door ==> Notify { send [to gatehouse] }',
};

async function showMap(page: Page, http: Http) {
  if (await page.getByRole('dialog').count()) await page.keyboard.press('Escape');
  await http.send('PUT', '/api/tables/limits', 'machine,max\npress-4,90', 'text/csv');
  const people = 'id,desktop,groups\nday-shift,desktop,fitters\nnight-shift,desktop,fitters';
  await http.send('POST', '/api/recipients', people, 'text/csv');
  await http.send('PUT', '/api/rotas/on-call', '{"members": ["night-shift"], "start": "2026-01-05T09:00"}');
  for (const [id, text] of Object.entries(SUBSCRIPTIONS)) await http.subscribe(id, text);
  for (const value of [70, 80, 95]) await http.publish('simulated/plant/temp', { machine: 'press-4', value });
  await openView(page, 'Map');
  await expect(region(page, 'At fault')).toContainText('gatehouse');
}

async function choose(page: Page, http: Http) {
  await showMap(page, http);
  await page.getByRole('link', { name: /^overheat subscription/ }).press('Enter');
  await expect(region(page, 'Chosen')).toContainText('keeps-overheating');
}

export const scenes = [
  { name: 'map', show: showMap },
  { name: 'map-chosen', show: choose },
  {
    name: 'map-question',
    async show(page: Page, http: Http) {
      await choose(page, http);
      await page.getByRole('link', { name: 'Open it' }).click();
      await button(page, 'Delete overheat').click();
      await expect(page.getByRole('dialog')).toContainText('The group fitters');
    },
  },
];
