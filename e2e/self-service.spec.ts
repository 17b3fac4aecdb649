import { readFileSync } from 'node:fs';
import { expectAccessible } from './support/axe.ts';
import { expect, test } from './support/fixtures.ts';

test('a recipient chooses an offer and quiet hours on their own page', async ({ page, http }, info) => {
  test.skip(info.project.name === 'electron', 'Recipients use a browser.');
  for (const [path, body] of Object.entries(JSON.parse(readFileSync('examples/stock-alert/set-up.json', 'utf8'))))
    await http.send('PUT', path, JSON.stringify(body));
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
