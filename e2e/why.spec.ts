import { button, openView, region } from './support/console.ts';
import { expect, test } from './support/fixtures.ts';

const ORDER = `<seq within="10m">
  <event topic="placed" as="order" when="price > 50"/>
  <event topic="paid" as="payment"/>
</seq>`;

test('says what became of an event at each node, and which event filled which place', async ({ page, http }) => {
  const why = region(page, 'Why');
  const mark = (name: string) => region(page, 'Tree').getByRole('group', { name, exact: true }).locator('.mark');
  async function ask(id: string) {
    await page.getByRole('tab', { name: 'Why?' }).click();
    await page.getByLabel('Id of an event or a match').fill(id);
    await button(why, 'Ask').click();
  }
  await http.publish('placed', { id: 'early', price: 70 });
  await http.subscribe('big-order', ORDER);
  await http.publish('placed', { id: 'small', price: 48 });
  await http.publish('placed', { id: 'large', price: 60 });

  await openView(page, 'Detection');
  await page.getByRole('tab', { name: 'Why?' }).click();
  await expect(why.getByRole('link')).toHaveText([/large/, /small/, /early/]);
  await why.getByRole('link', { name: 'small' }).click();
  await expect(why).toContainText('price was 48, not > 50');
  await expect(mark('placed')).toHaveText('failed');
  await expect(mark('paid')).toBeHidden();

  await ask('early');
  await expect(why.getByRole('status')).toContainText('This is what would have become of it');
  await ask('unheard-of');
  await expect(why.getByRole('alert')).toContainText('is not in history');
  await expect(mark('placed')).toBeHidden();

  await ask('large');
  await expect(mark('Sequence')).toHaveText('waiting');
  await http.publish('paid', { id: 'money' });
  await button(why, 'Ask again').click();
  await expect(mark('Sequence')).toHaveText('matched');
  await why.getByRole('link', { name: 'See the match' }).click();
  await expect(why.getByRole('listitem')).toHaveText([/placed1\.1order.*large/, /paid1\.2payment.*money/]);
  await expect(mark('paid')).toHaveText('filled');

  await page.getByRole('tab', { name: 'Matches' }).click();
  await page.getByRole('link', { name: 'Which event filled which place?' }).click();
  await expect(mark('placed')).toHaveText('filled');

  await openView(page, 'Sources');
  await page.getByRole('treeitem', { name: 'placed' }).click();
  await page.getByRole('row', { name: 'small' }).click();
  await expect(region(page, 'Event')).toContainText('"price": 48');
  await page.getByLabel('Ask why, for a subscription').selectOption('big-order');
  await expect(why).toContainText('price was 48, not > 50');
});
