import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { expectAccessible } from './support/axe.ts';
import { expect, test } from './support/fixtures.ts';

test.describe(() => {
  test.use({ configuration: readFileSync('examples/stock-alert/people.xml', 'utf8') });

  test('a recipient chooses an offer and quiet hours on their own page', async ({ page, http }, info) => {
    test.skip(info.project.name === 'electron', 'Recipients use a browser.');
    await page.goto(JSON.parse(await http.send('POST', '/api/recipients/customer-17/link')).url);

    await page.getByLabel('Stock', { exact: true }).fill('globex');
    await page.getByRole('button', { name: 'Subscribe to Stock alert' }).click();
    await expect(page.getByRole('status')).toHaveText('You are subscribed.');
    await page.getByRole('button', { name: /^Unsubscribe from Stock alert Stock: ACME/ }).click();
    await page.getByLabel('Time zone').selectOption('Asia/Seoul');
    await page.getByLabel('Quiet from').fill('22:00');
    await page.getByLabel('Quiet until').fill('07:00');
    await page.getByRole('button', { name: 'Save' }).click();
    await expect(page.getByRole('status')).toHaveText('Your settings are saved.');
    await expectAccessible(page);

    expect(JSON.parse(await http.send('GET', '/api/recipients/customer-17'))).toMatchObject({
      zone: 'Asia/Seoul',
      quiet: { from: '22:00', to: '07:00' },
      choices: [{ values: { stock: 'GLOBEX', percent: 5 } }],
    });
  });
});

test('an address that a recipient adds waits until it is confirmed', async ({ page, http }, info) => {
  test.skip(info.project.name === 'electron', 'Recipients use a browser.');
  const bodies: string[] = [];
  const ntfy = createServer(
    (request, response) => void text(request).then((body) => (bodies.push(body), response.end())),
  );
  await once(ntfy.listen(0, '127.0.0.1'), 'listening');
  try {
    const server = `http://127.0.0.1:${(ntfy.address() as AddressInfo).port}`;
    await http.send('PUT', '/api/settings/channel.ntfy', JSON.stringify({ values: { server } }));
    await http.send('PUT', '/api/businesses/main', '{"title": "Example Brokerage", "ownChannels": ["ntfy"]}');
    await http.send('PUT', '/api/recipients/customer-17', '{}');
    await page.goto(JSON.parse(await http.send('POST', '/api/recipients/customer-17/link')).url);
    await page.getByLabel('Address or number').fill('my-alerts');
    await page.getByRole('button', { name: 'Add' }).click();
    await expect(page.getByRole('listitem')).toContainText('Not confirmed');
    await expectAccessible(page);

    await expect.poll(() => bodies).toHaveLength(1);
    await page.goto(/http\S+/.exec(JSON.parse(bodies[0]!).message)![0]);
    await expectAccessible(page);
    await page.getByRole('button', { name: 'Confirm' }).click();
    await expect(page.getByRole('heading')).toHaveText('The address is confirmed');
    expect(JSON.parse(await http.send('GET', '/api/recipients/customer-17')).addresses).toMatchObject([
      { to: 'my-alerts' },
    ]);
  } finally {
    ntfy.close().closeAllConnections();
  }
});
