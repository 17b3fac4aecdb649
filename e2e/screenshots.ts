/** Not a test of the suite: scripts/screenshots.js runs it, to picture a real broker that is fed made-up logins. */
import { join } from 'node:path';
import { connectAsync } from 'mqtt';
import { button, editorText, openView, region } from './support/console.ts';
import { expect, test } from './support/fixtures.ts';

const SUBSCRIPTIONS = {
  'break-in': `<subscription id="break-in" by="ip">
  <!-- Guessed passwords, and then a way in -->
  <seq within="10m">
    <repeat times="3" within="5m">
      <event topic="demo/failed" as="miss"/>
    </repeat>
    <event topic="demo/accepted" as="hit" when="user != 'backup'"/>
  </seq>
  <notify topic="alerts/break-in">
    <field name="user" value="hit.user"/>
    <field name="tries" value="count(miss)"/>
  </notify>
</subscription>
`,
  'cpu-silent': '<silence for="1m"><event topic="host/cpu"/></silence>',
  'locked-out':
    '<subscription by="user"><repeat times="5" within="1h"><event topic="demo/failed"/></repeat></subscription>',
};

test('pictures every view in both themes', async ({ page, http }) => {
  async function shoot(name: string) {
    await page.mouse.move(640, 20);
    for (const [colorScheme, suffix] of [
      ['dark', '-dark'],
      ['light', ''],
    ] as const) {
      await page.emulateMedia({ colorScheme });
      await expect(page.locator('html')).toHaveCSS('color-scheme', colorScheme);
      // Monaco colours its text a moment after a change of theme, and only then is a tag's name a token of its own.
      if (name === 'composer') {
        await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => requestIdleCallback(resolve))));
        await expect(editorText(page).getByText('subscription', { exact: true })).toHaveCount(2);
      }
      await page.screenshot({
        path: join(process.env.TOCSIN_SCREENSHOTS!, `${name}${suffix}.png`),
        animations: 'disabled',
      });
    }
  }
  async function logIn(ip: string, user: string, misses: number, accepted = false) {
    for (let miss = 0; miss < misses; miss++) await http.publish('demo/failed', { ip, user });
    if (accepted) await http.publish('demo/accepted', { ip, user });
  }

  for (const [id, xml] of Object.entries(SUBSCRIPTIONS)) await http.subscribe(id, xml);
  await logIn('203.0.113.80', 'deploy', 3, true);
  await logIn('198.51.100.4', 'git', 3, true);
  await logIn('203.0.113.7', 'admin', 3, true);
  await logIn('192.0.2.15', 'root', 3);
  await logIn('198.51.100.23', 'admin', 4);
  await logIn('192.0.2.201', 'test', 2);
  await http.send('POST', '/api/services/collector.simulator/start');

  await expect.poll(() => region(page, 'Events').locator('tbody tr').count(), { timeout: 60_000 }).toBeGreaterThan(100);
  await page.getByRole('row').filter({ hasText: 'simulated' }).first().dispatchEvent('click');
  await shoot('sources');

  await openView(page, 'Detection');
  await expect(region(page, 'Waiting')).toContainText('192.0.2.15');
  await shoot('detection');

  await page.getByRole('tab', { name: 'Why?' }).click();
  await region(page, 'Why').getByRole('link', { name: '192.0.2.15' }).first().click();
  await expect(region(page, 'Why')).toContainText('began to wait');
  await shoot('why');

  await button(page, 'Edit').click();
  await expect(editorText(page)).toContainText('Guessed passwords');

  await button(region(page, 'Canvas'), 'demo/accepted').click();
  await shoot('composer');

  const fields = [{ name: 'user', type: 'string', required: true }];
  await http.send('PUT', '/api/types', JSON.stringify({ topic: 'demo/accepted', fields }));
  await expect(http.publish('demo/accepted', { ip: '192.0.2.15' })).rejects.toThrow('user');
  await http.subscribe('audit', '<subscription><event topic="demo/#"/><notify mode="persistent-pull"/></subscription>');
  const client = await connectAsync(`mqtt://127.0.0.1:${http.ports.mqtt}`, { clientId: 'gate', reconnectPeriod: 0 });
  await client.subscribeAsync('alerts/#');
  for (const user of ['git', 'root']) await client.publishAsync('demo/failed', JSON.stringify({ user }), { qos: 1 });
  await openView(page, 'Delivery');
  await region(page, 'Rejected events').getByRole('button').click();
  await expect(region(page, 'Clients')).toContainText('gate');
  await expect(region(page, 'Drops')).toContainText('break-in');
  await shoot('delivery');
  await client.endAsync();

  await openView(page, 'Services');
  await page.getByRole('listitem', { name: 'detector.automaton' }).getByRole('link').click();
  await shoot('services');
});
