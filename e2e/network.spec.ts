import { join } from 'node:path';
import { connect } from '#dist/client.js';
import { expectAccessible } from './support/axe.ts';
import { button, openView, region } from './support/console.ts';
import { expect, httpOf, test } from './support/fixtures.ts';
import { serve } from './support/launch.ts';

test('another MQTT broker is bridged from the first screen, and the map shows it beside a proxy and a link', async ({
  page,
  http,
  dataDir,
}) => {
  const dialog = page.getByRole('dialog');
  const server = await serve(join(dataDir, 'far'));
  const far = httpOf(join(dataDir, 'far'));
  const client = await connect({
    url: `tcp://127.0.0.1:${http.ports.native}`,
    name: 'press-4',
    publishes: ['plant/#'],
  });
  try {
    await button(page, 'Try its traffic…').click();
    await dialog.getByLabel('Address').fill(`127.0.0.1:${far.ports.http}`);
    await button(dialog, 'Connect').click();
    await expect(dialog.getByRole('alert')).toContainText('cannot be bridged');
    await dialog.getByLabel('Address').fill(`127.0.0.1:${far.ports.mqtt}`);
    // With #, the link that follows would close a loop.
    await dialog.getByLabel('Topics').fill('door');
    await dialog.getByLabel('Put them under').fill('far/');
    await button(dialog, 'Connect').click();
    await expect(page.getByRole('main', { name: 'Sources' })).toBeVisible();
    await far.publish('door', { open: true });
    await expect(page.getByRole('treeitem', { name: 'far/door' })).toBeVisible();

    await openView(page, 'Network');
    await expect(region(page, 'Links').getByRole('button')).toHaveText([/in: door/]);
    const hot = await client.events('plant/temp', { when: 'value > 90' });
    for (let value = 1; value <= 100; value++) await client.publish({ topic: 'plant/temp', data: { value } });
    await expect(region(page, 'Proxies')).toContainText('90% saved');
    await page.getByRole('button', { name: 'press-4' }).click();
    await page.getByLabel('Filter', { exact: true }).selectOption('filter.bdd');
    await expect(region(page, 'Detail').locator('pre')).toContainText('filter.bdd');
    await expectAccessible(page);
    hot.close();

    await button(page, 'Link a Tocsin…').click();
    await dialog.getByLabel('Address').fill(`127.0.0.1:${far.ports.http}`);
    await button(dialog, 'Link').click();
    await expect(dialog.getByRole('alert')).toContainText('not the native protocol');
    await dialog.getByLabel('Address').fill(`127.0.0.1:${far.ports.native}`);
    await button(dialog, 'Link').click();
    await expect(region(page, 'Links').getByRole('button')).toHaveText([/in: door/, /broker-.*tocsin/]);
    await server.stop();
    await expect(region(page, 'Links')).toContainText('down');
  } finally {
    await client.close();
    await server.stop();
  }
});
