import { execFileSync } from 'node:child_process';
import { OVERHEAT, alarmRows, heat } from './support/alarms.ts';
import { expectAccessible } from './support/axe.ts';
import { button, eventRows, openView, region } from './support/console.ts';
import { expect, test } from './support/fixtures.ts';
import { serve } from './support/launch.ts';

test('takes the token out of the address, signs people in, and shows each only what their role may use', async ({
  page,
  http,
}) => {
  expect(page.url()).not.toContain(http.token);
  await http.send('PUT', '/api/accounts/on-call', '{"password": "made-up password", "subscribe": ["plant/#"]}');
  await page.getByRole('button', { name: 'Sign out' }).click();
  await page.getByRole('tab', { name: 'Token' }).click();
  await page.getByLabel('Token').fill('wrong');
  await button(page, 'Sign in').click();
  await expect(page.getByRole('alert')).toHaveText('The broker does not know that token.');
  await expectAccessible(page);

  await page.getByRole('tab', { name: 'Name and password' }).click();
  await page.getByLabel('Name', { exact: true }).fill('on-call');
  await page.getByLabel('Password', { exact: true }).fill('made-up password');
  await button(page, 'Sign in').click();
  await openView(page, 'Services');
  await expect(page.getByRole('switch', { name: 'Run protocol.mqtt' })).toBeDisabled();
  await expect(page.getByRole('link', { name: /Composer|Settings/ })).toHaveCount(0);
  // Its rights leave out the desktop's notices, which is no failure.
  await expect(region(page, 'Notifications')).toBeEmpty();

  await page.getByRole('button', { name: 'Change your password' }).click();
  const dialog = page.getByRole('dialog', { name: 'Change the password of on-call' });
  await dialog.getByLabel('Current password').fill('not the one');
  await dialog.getByLabel('New password', { exact: true }).fill('a newer phrase');
  await dialog.getByLabel('New password again').fill('a newer phrase');
  await dialog.getByRole('button', { name: 'Change password' }).click();
  await expect(dialog).toContainText('The current password is wrong');
  await expectAccessible(page);
  await dialog.getByLabel('Current password').fill('made-up password');
  await dialog.getByRole('button', { name: 'Change password' }).click();
  await expect(region(page, 'Notifications')).toContainText('Your password is changed');
  await page.reload();
  await expect(page.getByRole('button', { name: 'Sign out on-call' })).toBeVisible();

  await http.send('DELETE', '/api/accounts/on-call');
  await expect(page.getByRole('heading', { name: 'Sign in to Tocsin' })).toBeVisible();
});

test('says when the connection is lost or the disk refuses writes, and goes on afterwards', async ({
  page,
  product,
  dataDir,
  http,
}) => {
  await openView(page, 'Sources');
  await expect(page.getByRole('treeitem', { name: 'host/cpu' })).toBeVisible();
  await product.server!.stop();
  await expect(page.getByRole('alert')).toContainText('The connection to the broker is lost');

  const again = await serve(dataDir, product.server!.port);
  try {
    await http.publish('back/again', { value: 1 });
    await page.mouse.move(0, 0);
    await expect(eventRows(page).filter({ hasText: 'back/again' })).toBeVisible();
    await expect(page.getByRole('alert')).toBeHidden();

    if (process.platform !== 'linux') return;
    const limitFiles = (bytes: string) => execFileSync('prlimit', [`--pid=${again.pid}`, `--fsize=${bytes}:unlimited`]);
    await http.subscribe('kept', 'kept ==> Notify[Persistent-Pull]');
    limitFiles('0');
    try {
      await expect(http.publish('kept', { n: 1 })).rejects.toThrow('disk');
      await expect(page.getByRole('alert')).toContainText('The disk refuses writes');
    } finally {
      limitFiles('unlimited');
    }
    await expect(page.getByRole('alert')).toBeHidden();
  } finally {
    await again.stop();
  }
});

test('alarms are answered on a phone, and the wall board says when it is cut off', async ({ page, product, http }) => {
  const detail = region(page, 'Detail');
  async function expectToFit() {
    await expectAccessible(page);
    expect(await page.getByRole('main').evaluate(({ scrollWidth }) => scrollWidth)).toBe(360);
  }
  await page.setViewportSize({ width: 360, height: 740 });
  await openView(page, 'Alarms');
  await expect(page.getByRole('link', { name: 'Get started' })).toBeVisible();
  await http.subscribe('overheat', OVERHEAT);
  // A key may be a number.
  const readings = Array.from({ length: 200 }, (_, press) => JSON.stringify({ press, value: 95 }));
  await http.send('POST', '/events/presses/temp', readings.join('\n'), 'application/x-ndjson');
  await heat(http, 'big', 120);
  await expect(alarmRows(page).first()).toContainText('big is too hot');
  await button(page, 'Acknowledge big is too hot').click();
  await expect(alarmRows(page).first()).toContainText('acknowledged');
  await expectToFit();

  await alarmRows(page).first().hover();
  await page.mouse.wheel(0, 20_000);
  await page.getByRole('link', { name: '0 is warm', exact: true }).click();
  expect(await page.locator('.alarm-list li').count()).toBeLessThan(30);
  await expect(detail.getByRole('img', { name: 'Chart of value' })).toBeVisible();
  await detail.getByLabel('Add a comment').fill('On my way');
  await button(detail, 'Comment').click();
  await expect(detail.getByRole('listitem').first()).toContainText('On my way');
  await http.send('POST', '/api/mutes', '{"subscription": "overheat", "key": "0", "for": "1h"}');
  await expect(detail).toContainText('it is under a mute');
  await expectToFit();

  await page.evaluate(() => void (location.hash = '#/wall'));
  await expect(page.getByRole('main')).toContainText('and 193 more');
  await product.server!.stop();
  await expect(page.getByRole('alert')).toContainText(/Connection lost.*as of/);
  await expectToFit();
});
