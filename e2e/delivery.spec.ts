import { execFileSync } from 'node:child_process';
import { connectAsync } from 'mqtt';
import { button, openView, region } from './support/console.ts';
import { expect, test } from './support/fixtures.ts';

test('shows rejections and drops, browses and purges a queue, and disconnects a client', async ({ page, http }) => {
  await openView(page, 'Delivery');
  await expect(region(page, 'Rejected events')).toContainText('No event has been rejected');

  await http.send('PUT', '/api/types', JSON.stringify({ topic: 'meter', fields: [{ name: 'kwh', type: 'double' }] }));
  await expect(http.publish('meter', { kwh: '<b>much</b>' })).rejects.toThrow('kwh');
  await region(page, 'Rejected events').getByRole('button', { name: 'kwh' }).click();
  await expect(region(page, 'Detail')).toContainText('{"kwh":"<b>much</b>"}');

  await http.subscribe('jobs', '<subscription by="n"><event topic="job"/><notify mode="pull"/></subscription>');
  for (const body of [{ n: 1 }, { n: 2 }, {}]) await http.publish('job', body);
  const drops = region(page, 'Drops').getByRole('row');
  await expect(drops.filter({ hasText: 'Events rejected' })).toHaveText(/1$/);
  await expect(drops.filter({ hasText: 'their key was NULL' })).toHaveText(/jobs.*1$/);
  await expect(drops.filter({ hasText: /published|too slow/ })).toHaveCount(0);

  await region(page, 'Queues').getByRole('button', { name: /^jobs/ }).click();
  await expect(region(page, 'Detail')).toContainText('Next in line: 2 events');
  await page.getByRole('button', { name: 'Purge jobs' }).click();
  await button(page.getByRole('dialog'), 'Purge').click();
  await expect(region(page, 'Detail')).toContainText('Nothing waits in it');

  const client = await connectAsync(`mqtt://127.0.0.1:${http.ports.mqtt}`, { clientId: 'pump', reconnectPeriod: 0 });
  try {
    await client.subscribeAsync('valves/#');
    const row = region(page, 'Clients').getByRole('row', { name: 'pump' });
    await expect(row).toContainText('valves/#');
    await row.getByRole('button').click();
    await button(page.getByRole('dialog'), 'Disconnect').click();
    await expect.poll(() => client.connected).toBe(false);
    await expect(row).toBeHidden();
  } finally {
    await client.endAsync(true);
  }
});

test('says in every view that the disk refuses writes, until it takes them again', async ({ page, product, http }) => {
  test.skip(process.platform !== 'linux', 'needs prlimit');
  const limitFiles = (bytes: string) =>
    execFileSync('prlimit', [`--pid=${product.server!.pid}`, `--fsize=${bytes}:unlimited`]);
  const banner = page.getByRole('alert').filter({ hasText: 'The disk refuses writes' });
  await http.subscribe('kept', 'kept ==> Notify[Persistent-Pull]');
  limitFiles('0');
  try {
    await expect(http.publish('kept', { n: 1 })).rejects.toThrow('disk');
    for (const view of ['Composer', 'Detection', 'Delivery', 'Services', 'Sources']) {
      await openView(page, view);
      await expect(banner).toBeVisible();
    }
  } finally {
    limitFiles('unlimited');
  }
  await expect(banner).toBeHidden();
});
