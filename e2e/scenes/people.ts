/** The screens of notifications. Their recipients and events are made up, and the mail goes to a server on loopback. */
import { expect, type Page } from '@playwright/test';
import { CONFIGURABLES } from '../../broker/features/alerting/configurables.ts';
import { readAll } from '../../broker/features/config/check.ts';
import { startSmtpServer } from '../../test/support/smtp-server.ts';
import { button, openView, region } from '../support/console.ts';
import type { httpOf } from '../support/fixtures.ts';

type Http = ReturnType<typeof httpOf>;

const RECIPIENTS = `id,name,email,sms,order,zone,quiet,groups,offers
on-call,On call,gone@example.com,+12025550101,email sms,,,plant,
day-shift,Day shift,day-shift@example.com,,,Europe/Berlin,,plant,
night-shift,Night shift,night-shift@example.com,,,Europe/Berlin,,plant,
site-manager,Site manager,gone-manager@example.com,,,Europe/Berlin,,managers,
${[21, 22, 23, 24, 25, 26].map((n) => `customer-${n},,customer-${n}@example.com,+120255501${n},email sms,America/New_York,,,101 ${n % 2 ? 'ACME' : 'GLOBEX 3'}`).join('\n')}`;

const OVERHEAT = `<subscription by="machine">
  <state when="value > 90"><event topic="demo/temperature"/></state>
  <notify><field name="degrees" value="value"/><send to="plant" template="overheat"/><send to="managers" after="15m"/></notify>
</subscription>`;

async function prepare(page: Page, http: Http) {
  await page.keyboard.press('Escape');
  if ((await http.send('GET', '/api/subscriptions')).includes('overheat')) return;
  const put = (path: string, body: object) => http.send('PUT', path, JSON.stringify(body));
  const { port } = await startSmtpServer({ refuse: (address) => (address.startsWith('gone') ? 550 : 0) });
  await put('/api/settings/channel.email', {
    values: { host: '127.0.0.1', port, security: 'none', from: 'alerts@example.com' },
  });
  await http.send('POST', '/api/services/channel.email/start');
  await put('/api/businesses/brokerage', { title: 'Example Brokerage', numbers: ['4770'] });
  const { things } = await readAll('examples/stock-alert/people.xml', CONFIGURABLES);
  await put('/api/templates/stock', things.get('template stock')!.thing);
  await put('/api/offers/101', things.get('offer 101')!.thing);
  const wording = {
    title: '{{ key }} is too hot',
    text: "{{ key }} was at {{ fields.degrees }} °C at {{ time | date: '%H:%M', zone }}.",
    html: '<h2 style="margin: 0; color: #c22b35">{{ key }} is too hot</h2>\n<p>It was at <b>{{ fields.degrees }} °C</b>.</p>',
    digest: '{{ count }} machines ran hot, the last being {{ key }}.',
  };
  await put('/api/templates/overheat', {
    wordings: { default: wording, sms: { text: '{{ key }}: {{ fields.degrees }} C' } },
  });
  await http.send('POST', '/api/recipients', RECIPIENTS, 'text/csv');
  await http.subscribe('overheat', OVERHEAT);
  await http.subscribe(
    'door-open',
    '<subscription by="door"><event topic="demo/door"/><notify><send to="site-manager"/></notify></subscription>',
  );
  await http.publish('demo/door', { door: 'loading-bay' });
  for (const [machine, value] of Object.entries({ 'press-1': 93.5, 'oven-2': 96.1, 'press-4': 97.5 }))
    await http.publish('demo/temperature', { machine, value });
  await http.publish('demo/temperature', { machine: 'press-1', value: 70 });
  await http.send(
    'POST',
    '/api/mutes',
    '{"subscription": "overheat", "key": "press-2", "for": "2h", "comment": "Being serviced"}',
  );
}

const scene = (name: string, view: string, tab: string, then: (page: Page) => Promise<unknown>) => ({
  name,
  async show(page: Page, http: Http) {
    await prepare(page, http);
    await openView(page, view);
    await page.getByRole('tab', { name: tab }).click();
    await then(page);
  },
});
const shows = (text: string) => (page: Page) => expect(page.getByRole('tabpanel')).toContainText(text);

export const scenes = [
  scene('inbox', 'Alarms', 'Matches', async (page) => {
    await page.getByRole('tab', { name: 'All' }).click();
    await button(page, 'overheat (press-4)').click();
    await shows('night-shift, by email')(page);
  }),
  scene('delivery-log', 'Alarms', 'Delivery log', async (page) => {
    await page.getByRole('row', { name: 'on-call' }).first().getByRole('link').click();
    await shows('No such mailbox')(page);
  }),
  scene('mutes', 'Alarms', 'Mutes', shows('Being serviced')),
  scene('recipients', 'People', 'Recipients', async (page) => {
    await button(page, 'on-call').click();
    await shows('Sent lately')(page);
  }),
  scene('recipient-form', 'People', 'Recipients', async (page) => {
    await button(page, 'on-call').click();
    await button(page, 'Edit…').click();
  }),
  scene('groups', 'People', 'Groups', shows('managers')),
  scene('offers', 'People', 'Offers', async (page) => {
    await page.getByRole('button', { name: /^101/ }).click();
    await shows('GLOBEX')(page);
  }),
  scene('offer-form', 'People', 'Offers', async (page) => {
    await page.getByRole('button', { name: /^101/ }).click();
    await button(page, 'Edit…').click();
  }),
  scene('templates', 'People', 'Templates', async (page) => {
    await page.getByLabel('Filled with').selectOption('overheat');
    await expect(region(page, 'Preview')).toContainText('press-4 is too hot');
  }),
  scene('businesses', 'People', 'Businesses', shows('4770')),
];
