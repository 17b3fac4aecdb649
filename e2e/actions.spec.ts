import { expectAccessible } from './support/axe.ts';
import { button, openView, region } from './support/console.ts';
import { expect, test } from './support/fixtures.ts';

test('an endpoint is set, actions are composed with a preview, and the log shows them done', async ({ page, http }) => {
  await http.publish('plant/temp', { machine: 'press-4', value: 20 });
  await openView(page, 'Settings');
  await page.getByRole('tab', { name: 'Endpoints' }).click();
  await button(page, 'New endpoint…').click();
  const dialog = page.getByRole('dialog');
  await dialog.getByLabel('Name').fill('tickets');
  await dialog.getByLabel('Address').fill('http://127.0.0.1:9093');
  await dialog.getByLabel('Secret headers').fill('Authorization: Bearer made-up');
  await button(page, 'Save').click();
  await button(page, 'Edit tickets').click();
  await expect(dialog.getByLabel('Secret headers')).toHaveValue('Authorization: (hidden)');
  await button(page, 'Save').click();
  await expect(dialog).toBeHidden();

  await openView(page, 'Composer');
  await page.getByRole('tab', { name: 'XML' }).click();
  const shorthand = page.getByLabel('The subscription as shorthand');
  await shorthand.fill('[id hot] [by machine] state(plant/temp) [when value > 90] ==> Notify');
  await page.getByRole('tab', { name: 'Notify' }).click();
  const form = page.getByRole('tabpanel', { name: 'Notify' });
  await form.getByLabel('Severity').selectOption('critical');
  await form.getByLabel('Title').fill('{{ key }} is too hot');
  await form.getByLabel('Ready actions').selectOption({ label: 'Tasmota switch' });
  const first = form.getByRole('group', { name: 'Publish' }).first();
  await first.getByLabel('Body').fill(' OFF <{{ severity }}>');
  await expect(first.getByRole('group', { name: 'Preview' })).toContainText('cmnd/press-4/POWER OFF <critical>');
  await form.getByRole('button', { name: 'Inhibit', exact: true }).click();
  await expectAccessible(page);
  await page.getByRole('tab', { name: 'XML' }).click();
  await expect(shorthand).toHaveValue(
    /\[severity critical\] \[title .*" OFF <{{ severity }}>".*inhibit \[by site-offline\]/,
  );
  // Who goes on before the answer has come is told of it, and is not taken back.
  await button(page, 'Save and switch on').evaluate((save) => (save.click(), void (location.hash = '#/alarms')));
  await expect(page.getByText('Saved hot')).toBeVisible();

  await http.publish('plant/temp', { machine: 'press-4', value: 95 });
  await page.getByRole('tab', { name: 'Actions' }).click();
  await expect(region(page, 'Actions').getByRole('row').last()).toContainText(/done.*cmnd\/press-4\/POWER/);

  await test.step('the map says what depends on a thing, by keyboard, and so does a question', async () => {
    const node = (name: string) => page.getByRole('group', { name: 'Graph' }).getByRole('link', { name });
    await http.subscribe('again', 'matches/hot ==> Notify { send [to nobody] }');
    await openView(page, 'Map');
    await expect(region(page, 'At fault')).toContainText('recipient nobody');
    await node('plant/temp topic').press('ArrowRight');
    await expect(node('hot subscription · 1 alarm')).toBeFocused();
    await page.keyboard.press('Enter');
    await expect(page).toHaveURL(/map\?node=subscription:hot$/);
    await expect(region(page, 'Chosen')).toContainText('The subscription again');
    await expectAccessible(page);
    await page.getByRole('link', { name: 'Open it' }).click();
    await page.getByRole('switch', { name: 'Run hot' }).click();
    await expect(dialog).toContainText('The subscription again');
    await dialog.getByRole('link', { name: 'Show it on the map' }).click();
    await expect(node('hot subscription')).toHaveAttribute('aria-current', 'true');
    expect(await http.send('GET', '/api/subscriptions')).not.toContain('paused');
    const rail = page.getByRole('navigation', { name: 'Views' });
    await page.setViewportSize({ width: 1024, height: 720 });
    expect(await rail.evaluate((it) => it.scrollHeight - it.clientHeight)).toBe(0);
  });
});
