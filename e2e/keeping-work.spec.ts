import { expectAccessible } from './support/axe.ts';
import { button, editorText, region } from './support/console.ts';
import { chooseFiles } from './support/files.ts';
import { expect, test } from './support/fixtures.ts';

const XML = `<subscription id="pair" by="k">
  <seq within="1h">
    <!-- low -->
    <event topic="a" when="v = 1"/>
    <!-- high -->
    <event topic="a" when="v = 2"/>
  </seq>
</subscription>`;

test('an analyst loses no work, and can look back', async ({ page, http }) => {
  const shorthand = page.getByLabel('The subscription as shorthand');
  const dialog = page.getByRole('dialog');
  const stored = () => http.send('GET', '/api/subscriptions/pair');
  const go = (hash: string) => page.evaluate((to) => void (location.hash = to), hash);
  await http.subscribe('pair', XML);
  for (const [k, v] of [
    ['x', 1],
    ['y', 1],
    ['x', 2],
  ])
    await http.publish('a', { k, v });
  await go('#/detection/pair');

  await test.step('rewinds by the keyboard, event by event, at an address that a reload keeps', async () => {
    const waiting = region(page, 'Waiting').getByRole('row').filter({ hasText: 'Sequence' });
    await expect(waiting).toHaveText([/^y/]);
    await button(page, 'Rewind').press('Enter');
    await expect(page.getByRole('slider', { name: 'Time' })).toBeFocused();
    await page.keyboard.press('Home');
    await expect(waiting).toHaveCount(0);
    for (const keys of [[/^x/], [/^y/, /^x/]]) {
      await expect(button(page, 'Next event')).toBeEnabled();
      await button(page, 'Next event').press('Enter');
      await expect(waiting).toHaveText(keys);
    }
    await page.reload();
    await expect(region(page, 'Then')).toContainText('it began to wait for a');
    await expect(waiting).toHaveText([/^y/, /^x/]);
    await expectAccessible(page);
    await button(page, 'Next event').press('Escape');
    await expect(waiting).toHaveText([/^y/]);
  });

  await test.step('an import says what it would drop', async () => {
    await chooseFiles(button(page, 'Import…'), { 'pair.xml': XML.replace('by="k"', 'by="v"') });
    await expect(dialog).toContainText('pair, which drops');
    await button(dialog, 'Cancel').click();
  });

  await test.step('a typo in the shorthand saves nothing, and its comments stay with their nodes', async () => {
    await button(page, 'Edit').click();
    await page.getByRole('tab', { name: 'XML' }).click();
    const swapped = '[id pair] [by k] (a [when v = 2]; a [when v = 1]) [within 1h]';
    await shorthand.fill(swapped);
    await expect(editorText(page)).toContainText(/high.*2"\/>.*low.*1"\/>/);
    await shorthand.fill(`${swapped}; (`);
    await page.getByRole('tab', { name: 'Node' }).click();
    await button(page, 'Save').click();
    await expect(page.getByText('Not saved:').locator('..')).toContainText('The shorthand cannot be read');
    expect(await stored()).toBe(XML);
    await page.getByRole('tab', { name: 'XML' }).click();
    await expect(shorthand).toHaveValue(`${swapped}; (`);
    await shorthand.fill('[id pair] [by k] (a [when v = 1]; a [when v = 2]) [within 2h]');
  });

  await test.step("another tab keeps its own draft, and can take over this one's", async () => {
    const other = await page.context().newPage();
    await other.goto(page.url().replace(/#.*/, `#token=${http.token}`));
    await expect(other.getByText('Connected', { exact: true })).toBeVisible();
    await other.evaluate(() => void (location.hash = '#/composer'));
    const name = other.getByLabel('Name of the subscription');
    await name.fill('elsewhere');
    await page.reload();
    await expect(page.getByLabel('Name of the subscription')).toHaveValue('pair');
    await other.getByLabel('Open a subscription').focus();
    await other.getByLabel('Open a subscription').selectOption({ index: 2 });
    await expect(name).toHaveValue('pair');
    await other.close();
  });

  await test.step('a stale save shows the other change and merges it: a subscription, a table and a recipient', async () => {
    async function merge(theirs: string) {
      await button(page, 'Save').last().click();
      await expect(dialog.last().locator('.changes')).toContainText(theirs);
      await expectAccessible(page);
      await button(page, 'Merge').click();
      await button(page, 'Save').last().click();
    }
    await http.subscribe('pair', XML.replace('v = 2', 'v = 3'));
    await merge('v = 3');
    await expect.poll(stored).toMatch(/within="2h"[^]*high[^]*v = 3/);

    await http.send('PUT', '/api/tables/limits', 'k,max\nx,1\n', 'text/csv');
    await go('#/tables/limits');
    await page.getByLabel('max, row 1').fill('5');
    await http.send('POST', '/api/tables/limits/rows', JSON.stringify({ put: [['y', 2]] }));
    await merge('y | 2');
    await expect.poll(() => http.send('GET', '/api/tables/limits')).toContain('[["x","5"],["y","2"]]');

    const putRecipient = (groups: string[]) =>
      http.send(
        'PUT',
        '/api/recipients/duty',
        JSON.stringify({ addresses: [{ channel: 'email', to: 'duty@example.com' }], groups }),
      );
    await putRecipient([]);
    await go('#/people/recipients');
    await button(page, 'duty').click();
    await button(page, 'Edit…').click();
    await dialog.getByLabel('Groups').fill('day');
    await putRecipient(['night']);
    await merge('groups: night');
    await expect
      .poll(() => http.send('GET', '/api/recipients/duty'))
      .toMatch(/"groups":\[("day","night"|"night","day")\]/);
  });
});
