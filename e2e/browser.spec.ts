import { button } from './support/console.ts';
import { expect, test } from './support/fixtures.ts';
import { serve } from './support/launch.ts';

test('takes the token out of the address, and asks for one that is missing or wrong', async ({ page, http }) => {
  expect(page.url()).toBe(`${http.origin}/`);
  await page.evaluate(() => sessionStorage.clear());
  await page.reload();
  await page.getByLabel('Token').fill('wrong');
  await button(page, 'Sign in').click();
  await expect(page.getByRole('alert')).toHaveText('The broker does not know that token.');
  await page.getByLabel('Token').fill(http.token);
  await button(page, 'Sign in').click();
  await expect(page.getByRole('treeitem', { name: 'host/cpu' })).toBeVisible();
});

test('says when the connection is lost, and goes on when the broker is back', async ({
  page,
  product,
  dataDir,
  http,
}) => {
  await expect(page.getByRole('treeitem', { name: 'host/cpu' })).toBeVisible();
  await product.server!.stop();
  await expect(page.getByRole('alert')).toContainText('The connection to the broker is lost');

  const again = await serve(dataDir, product.server!.port);
  try {
    await http.publish('back/again', { value: 1 });
    await expect(page.getByRole('cell', { name: 'back/again' })).toBeVisible();
    await expect(page.getByRole('alert')).toBeHidden();
  } finally {
    await again.stop();
  }
});
