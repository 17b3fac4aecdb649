import { button, openView, region } from './support/console.ts';
import { expect, test } from './support/fixtures.ts';

const HTML = '<img src=x onerror=alert(1)>';

test('lists and filters events, with HTML as text and every digit of a 64-bit number', async ({ page, http }) => {
  const rows = region(page, 'Events').locator('tbody tr');
  await http.publish(`shop/${encodeURIComponent(HTML)}`, `{"order": 9007199254740993, "note": "${HTML}"}`);
  await page.getByRole('treeitem', { name: 'shop', exact: true }).click();
  await expect(region(page, 'Event')).toContainText('"order": 9007199254740993');
  await expect(region(page, 'Event').getByRole('heading').nth(1)).toHaveText(`shop/${HTML}`);
  await expect(page.getByRole('main').locator('img')).toHaveCount(0);

  await button(page, 'Publish…').click();
  await page.getByLabel('Topic', { exact: true }).fill('shop/till');
  await page.getByLabel('Body', { exact: true }).fill('{"total": 120}');
  await button(page, 'Copy the curl command').click();
  await expect(button(page, 'Copied')).toBeVisible();
  await button(page, 'Publish').click();
  await expect(rows).toHaveCount(2);

  await page.getByLabel('Filter by a condition').fill('total >');
  await expect(region(page, 'Events').getByRole('alert')).toBeVisible();
  await page.getByLabel('Filter by a condition').fill('total > 100');
  await expect(rows).toHaveText([/shop\/till/]);

  await button(page, 'Make a pattern').click();
  await expect(region(page, 'Shorthand')).toContainText('shop/# [when total > 100]');
});

test('opens a match from its notification, and says what a stop would break', async ({ page, http }) => {
  await http.subscribe(
    'twice',
    `<subscription by="user">
      <repeat times="2" within="1m"><event topic="login"/></repeat>
      <notify><field name="who" value="upper(user)"/><send to="desktop"/></notify>
    </subscription>`,
  );
  await expect(page.getByRole('treeitem', { name: 'All topics' })).toBeVisible();
  await http.publish('login', { user: 'ops' });
  await http.publish('login', { user: 'ops' });
  await http.publish('login', {});
  await page.getByRole('link', { name: 'Open the match' }).click();
  await expect(region(page, 'Matches')).toContainText('OPS');
  await expect(page.getByText('1 event left out for lack of a key')).toBeVisible();

  await button(page, 'Edit').click();
  await expect(page.getByLabel('Name of the subscription')).toHaveValue('twice');

  await openView(page, 'Services');
  await page.getByRole('switch', { name: 'Run operator.repeat' }).click();
  await expect(page.getByRole('dialog')).toContainText('The subscription twice');
  await button(page, 'Stop anyway').click();
  await openView(page, 'Detection');
  await expect(page.getByRole('alert')).toContainText('operator.repeat');
});

test('holds the event list while the pointer is over it', async ({ page, http }) => {
  const rows = region(page, 'Events').locator('tbody tr');
  await http.publish('door/front', { n: 1 });
  await page.getByRole('treeitem', { name: 'door', exact: true }).click();
  await expect(rows).toHaveCount(1);
  await rows.hover();
  await expect(region(page, 'Events')).toContainText('held under the pointer');
  // The topic tree is asked less often than the list. Once it has shown two events in turn, the list has had its chance.
  for (const topic of ['second', 'third']) {
    await http.publish(`door/${topic}`, {});
    await expect(page.getByRole('treeitem', { name: `door/${topic}` })).toBeVisible();
  }
  await expect(rows).toHaveCount(1);
  await page.mouse.move(0, 0);
  await expect(rows).toHaveText([/third/, /second/, /front/]);
});

test('makes another filter and detector active, and what waited still matches', async ({ page, http }) => {
  const card = (id: string) => page.getByRole('listitem', { name: id });
  await http.subscribe('pair', 'a; b');
  await http.publish('a', { n: 1 });
  await openView(page, 'Services');
  for (const [kind, before, after] of [
    ['filter', 'predicate', 'bdd'],
    ['detector', 'tree', 'automaton'],
  ]) {
    await card(`${kind}.${after}`).getByRole('link').click();
    await button(page, 'Make it active').click();
    await expect(card(`${kind}.${after}`).getByText('active', { exact: true })).toBeVisible();
    await expect(card(`${kind}.${before}`).getByText('active', { exact: true })).toBeHidden();
  }
  await http.publish('b', { n: 2 });
  await openView(page, 'Detection');
  await expect(region(page, 'Matches')).toContainText('2 events');
});
