import { startSmtpServer } from '../test/support/smtp-server.ts';
import { expectAccessible } from './support/axe.ts';
import { button, openView, region } from './support/console.ts';
import { savedBy } from './support/files.ts';
import { expect, test } from './support/fixtures.ts';

test('people are set up, told and heard from, all in the console', async ({ page, product, http }) => {
  const [dialog, detail] = [page.getByRole('dialog').last(), region(page, 'Detail')];
  const tab = (name: string) => page.getByRole('tab', { name, exact: true }).click();
  const fill = async (values: Record<string, string>) => {
    for (const [label, value] of Object.entries(values))
      await page.getByLabel(label, { exact: true }).last().fill(value);
  };
  const save = async (action = 'Save') => {
    await button(dialog, action).click();
    await expect(page.getByRole('dialog')).toBeHidden();
  };
  const { mails, port, close } = await startSmtpServer({ refuse: (address) => (address.startsWith('gone') ? 550 : 0) });
  const subjects = () => mails.map(({ subject }) => subject);

  await test.step('the channel, a template and an offer', async () => {
    await openView(page, 'Services');
    await page.getByRole('listitem', { name: 'channel.email' }).getByRole('link').click();
    await button(page, 'Settings…').click();
    await fill({ Host: '127.0.0.1', Port: String(port), From: 'alerts@example.com' });
    await dialog.getByLabel('Security').selectOption('none');
    await save('Save and start');

    await openView(page, 'People');
    await tab('Templates');
    await fill({ 'Name of the template': 'moved', Title: '{{ key }} moved {% if' });
    await expect(region(page, 'Preview').getByRole('alert')).toBeVisible();
    await fill({ Title: '{{ kye }} moved' });
    await expect(region(page, 'Preview')).toContainText('Did you mean key?');
    await fill({
      Title: '{{ key }} moved',
      HTML: '<b>Look</b><img src="x"><script>console.error(1)</script><a href="/away">here</a>',
    });
    await expect(page.getByRole('img', { name: 'As HTML' }).locator('b')).toHaveText('Look');
    await expect(page.getByRole('img', { name: 'As HTML' }).locator('img, script, [href]')).toHaveCount(0);
    await fill({ 'Send a test to': 'tester@example.com' });
    await button(page, 'Send').click();
    await expect.poll(subjects).toEqual([expect.stringMatching(/ moved$/)]);
    await button(page, 'Save').click();
    await expect(region(page, 'Template list')).toContainText('moved');
    await expectAccessible(page);

    await tab('Offers');
    await button(page, 'New offer…').click();
    await fill({ Number: '101', Title: 'Stock alert', Template: 'moved', Pattern: '[by stock] quotes' });
    await fill({ 'Who gets a match': 'stock = param.stock' });
    await button(dialog, 'Add to parameters').click();
    await fill({ Name: 'stock' });
    await save();
  });

  await test.step('recipients are imported, choose the offer, and leave it on their own page', async () => {
    await tab('Recipients');
    await button(page, 'Import…').click();
    const buffer = Buffer.from(
      'id;e-mail;groups\r\ncustomer-17;customer-17@example.com;\r\non-call;gone@example.com;plant\r\n',
    );
    await dialog.getByLabel('File').setInputFiles({ name: 'people.csv', mimeType: 'text/csv', buffer });
    await expect(dialog).toContainText('To add2');
    await save('Import');
    await button(page, 'customer-17').click();
    await button(detail, 'Choose an offer…').click();
    await fill({ stock: 'ACME' });
    await save('Choose');
    await http.publish('quotes', { stock: 'ACME' });
    await expect.poll(subjects).toContain('ACME moved');
    expect(String((await savedBy(product, button(page, 'Export'))).bytes)).toContain('101 ACME');
    await button(detail, 'Make a link').click();
    await expectAccessible(page);

    const own = await page.context().browser()!.newPage();
    await own.goto(await page.getByLabel('Link to their page').inputValue());
    await expectAccessible(own);
    await own.getByRole('button', { name: /^Unsubscribe/ }).click();
    await expect(button(detail, 'End 101 ACME')).toBeHidden();
  });

  await test.step('a dead letter is sent again to the mended address, and its match is acknowledged and muted', async () => {
    await http.subscribe(
      'leak',
      '<subscription><event topic="leak"/><notify><send to="plant"/></notify></subscription>',
    );
    await http.publish('leak', {});
    await button(page, 'on-call').click();
    await detail.getByRole('link', { name: 'dead' }).waitFor();
    await button(detail, 'Edit…').click();
    await http.send('PUT', '/api/recipients/on-call', '{"name": "Night shift"}');
    await button(dialog, 'Save').click();
    await button(dialog, 'Load theirs').click();
    await expect(dialog.getByLabel('Name', { exact: true })).toHaveValue('Night shift');
    await fill({ 'Address 1': 'on-call@example.com' });
    await save();
    await detail.getByRole('link', { name: 'dead' }).click();
    await expect(detail.getByRole('list', { name: 'Attempts' })).toContainText('No such mailbox');
    await expectAccessible(page);
    await button(detail, 'Send it again').click();
    await expect.poll(subjects).toContain('leak');

    await tab('Matches');
    await button(page, 'Mute leak').click();
    await save('Mute');
    await button(page, 'Acknowledge leak').click();
    await http.publish('leak', {});
    await tab('All');
    await expect(page.getByRole('row', { name: 'leak' })).toHaveText([/^muted/, /^acknowledged/]);
    await expectAccessible(page);
  });
  await close();
});
