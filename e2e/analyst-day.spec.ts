import { expectAccessible } from './support/axe.ts';
import { drawn } from './support/composer.ts';
import { button, drag, editorText, openView, region } from './support/console.ts';
import { chooseFiles, dropFile, savedBy } from './support/files.ts';
import { expect, test } from './support/fixtures.ts';

/** Nothing in it says whether the day or the month comes first. */
const READINGS = [
  'when;machine;value',
  ...[70, 71, 95, 72, 70, 71, 96, 70].map((value, minute) => `01/02/2026 10:0${minute};press-${minute % 2};${value},5`),
].join('\n');

test("an analyst's day", async ({ product, page, http }) => {
  const [palette, canvas, words, backtest] = ['Palette', 'Canvas', 'In words', 'Backtest'].map((name) =>
    region(page, name),
  );
  const [tree, matches, why, step] = ['Tree', 'Matches', 'Why', 'This step'].map((name) => region(page, name));
  const node = (name: string) => tree.getByRole('group', { name, exact: true });
  const field = (name: string) => page.getByLabel(name, { exact: true });
  const tab = (name: string) => page.getByRole('tab', { name, exact: true });
  const dialog = page.getByRole('dialog');
  const stored = () => http.send('GET', '/api/subscriptions/big-order');

  await http.publish('placed', { id: 'small', shop: 'north', price: 48 });
  await http.publish('placed', { id: 'large', shop: 'south', price: 60 });
  await http.publish('paid', { id: 'money', shop: 'south' });
  await http.publish('paid', { id: 'change', shop: 'north' });

  await test.step('draws a pattern, which is read back and tried on history', async () => {
    await openView(page, 'Composer');
    await expect(canvas).toContainText('Draw a pattern');
    await expectAccessible(page);
    await page.getByLabel('Search topics').fill('pla');
    await expect(palette.getByRole('list', { name: 'Topics' }).getByRole('button')).toHaveCount(1);
    await drag(button(palette, 'placed'), canvas);
    await page.getByLabel('Search topics').fill('paid');
    await button(palette, 'paid').press('Enter');
    await drawn(page, 'paid').press('ArrowUp');
    await page.keyboard.press('Enter');
    await page.keyboard.type('10m');
    await page.keyboard.press('Escape');
    await expect(drawn(page, 'Sequence')).toBeFocused();
    await tab('Subscription').click();
    await field('By').fill('shop');
    await expect(backtest).toContainText('2 matches in 4 events');

    await drawn(page, 'placed').click();
    await button(page, 'Test price').click();
    await field('Test').selectOption('is above');
    await page.getByRole('group', { name: 'Values seen in price' }).getByRole('button', { name: '48' }).click();
    await expect(field('When')).toHaveValue('price > 48');
    await expect(words).toHaveText(
      'For each shop, match when placed arrives where price is above 48, then paid arrives, all within 10 minutes.',
    );
    await expect(backtest.getByRole('img')).toHaveAccessibleName(/^1 match over the events/);
    await field('Name of the subscription').fill('big-order');
    await expectAccessible(page);
  });

  await test.step('copies, pastes and undoes, and finds the draft again after a reload', async () => {
    await drawn(page, 'placed').focus();
    for (const key of ['ArrowRight', 'ControlOrMeta+C', 'ControlOrMeta+V']) await page.keyboard.press(key);
    await expect(words).toContainText('then paid arrives, then paid arrives');
    await page.reload();
    await button(page, 'Undo').click();
    await expect(words).toContainText('48, then paid arrives, all');
    await tab('XML').click();
    await expect(editorText(page)).toContainText('<seq within="10m">');
    await expectAccessible(page);
    await tab('Node').click();
  });

  await test.step('steps through the backtest', async () => {
    await button(backtest, 'Step through').click();
    await expect(step).toContainText('price was 48, not > 48');
    await page.keyboard.press('ArrowRight');
    await expect(node('Sequence')).toContainText(/south.*waits for paid/);
    await button(step, 'And later?').click();
    await expect(step).toContainText('it filled the place of placed');
    await expectAccessible(page);
    await button(backtest, 'Next match').click();
    await expect(node('paid')).toContainText(/filled.*"money"/);
    await page.keyboard.press('Escape');
  });

  await test.step('switches it on, and sees it wait and fire', async () => {
    await button(page, 'Save and switch on').click();
    await expect(node('Sequence')).toContainText('Nothing waits here');
    await http.publish('placed', { id: 'live', shop: '<b>east</b>', price: 99 });
    await expect(node('Sequence')).toContainText(/<b>east<\/b>waits for paid(10m|9m)/);
    await expect(node('placed')).toContainText(/1 occurred · [\d.]+\/s/);
    await expect(region(page, 'Waiting')).toContainText('price:99');

    await page.getByRole('tab', { name: 'Automaton' }).click();
    await expect(page.getByRole('figure')).toContainText(/r1 = placed when price > 48.*s1<b>east<\/b>/);
    await http.publish('paid', { id: 'settled', shop: '<b>east</b>' });
    await matches.getByRole('button', { name: '2 events' }).click();
    await expect(node('placed')).toContainText(/filled.*"live"/);
    await expectAccessible(page);
  });

  await test.step('asks why not', async () => {
    await http.publish('placed', { id: 'cheap', shop: 'west', price: 12 });
    await tab('Why?').click();
    await why.getByRole('link', { name: 'cheap' }).click();
    await expect(why).toContainText('price was 12, not > 48');
    await expect(node('placed').locator('.mark')).toHaveText('failed');
    await expectAccessible(page);
    await button(why, 'Pick another event').click();
    await page.getByLabel('Id of an event or a match').fill('large');
    await page.keyboard.press('Enter');
    await expect(why).toContainText('before the subscription was made');

    await openView(page, 'Sources');
    await page.getByRole('treeitem', { name: 'placed' }).click();
    await page.getByRole('row', { name: '"live"' }).click();
    await expect(region(page, 'Event')).toContainText('"price": 99');
    await page.getByLabel('Ask why, for a subscription').selectOption('big-order');
    await why.getByRole('link', { name: 'See the match' }).click();
    await expect(why.getByRole('listitem')).toHaveText([/placed1\.1.*live/, /paid1\.2.*settled/]);
  });

  await test.step('keeps the limits in a table', async () => {
    await openView(page, 'Tables');
    await chooseFiles(button(page, 'Import a file…'), {
      'floors.csv': Buffer.from('\uFEFFshop;least\r\nwest;10,5\r\nnorth;-1\r\n', 'utf16le'),
    });
    await expect(field('least, row 1')).toHaveValue('10.5');
    await field('least, row 2').press('Enter');
    await expect(field('shop, row 3')).toBeFocused();
    await page.keyboard.type('west');
    await expect(region(page, 'Table').getByRole('alert')).toContainText('Rows 1 and 3 both have the key "west"');
    await field('shop, row 3').fill('=1+1');
    await expectAccessible(page);
    const asksBeforeLeaving = () =>
      page.evaluate(() => !dispatchEvent(new Event('beforeunload', { cancelable: true })));
    expect(await asksBeforeLeaving()).toBe(true);
    await page.keyboard.press('ControlOrMeta+S');
    await expect(region(page, 'Lookup tables')).toContainText('3 rows');
    await expect.poll(asksBeforeLeaving).toBe(false);
    const { name, bytes } = await savedBy(product, button(page, 'Export CSV'));
    expect([name, String(bytes)]).toEqual(['floors.csv', "\uFEFFshop,least\r\nwest,10.5\r\nnorth,-1\r\n'=1+1,\r\n"]);

    // More than one page of the broker's.
    const rows = Array.from({ length: 10_001 }, (_row, n) => [`shop-${n}`, n]);
    await http.send('PUT', '/api/tables/shops/rows', JSON.stringify({ columns: ['shop', 'least'], rows }));
    await page.evaluate(() => void (location.hash = '#/tables/shops'));
    await field('Search the rows').fill('shop-10000');
    await expect(field('least, row 10001')).toHaveValue('10000');
    await expect(region(page, 'Table')).toContainText('1 of 10,001 rows');
  });

  await test.step('edits the subscription, compares its versions and rolls back', async () => {
    await openView(page, 'Composer');
    await drawn(page, 'placed').click();
    await field('Value').fill("lookup('floors', shop, 'least')");
    await page.keyboard.press('ControlOrMeta+S');
    await expect.poll(stored).toContain("price > lookup('floors', shop, 'least')");
    await button(page, 'Versions').click();
    await expect(dialog.getByRole('group', { name: 'Differences' })).toContainText(/−.*price > 48.*\+.*lookup/);
    await dialog.getByRole('listitem').last().click();
    await expectAccessible(page);
    await button(dialog, 'Roll back to this').click();
    await expect(words).toContainText('price is above 48');
    expect(await stored()).toContain('price > 48');
  });

  await test.step("meets someone else's change to the subscription, and to the table", async () => {
    const theirs = (await stored()).replace('price > 48', 'price > 55');
    const saveMine = async (value: string) => {
      await drawn(page, 'placed').click();
      await field('Value').fill(value);
      await page.keyboard.press('ControlOrMeta+S');
    };
    await http.subscribe('big-order', theirs);
    await saveMine('50');
    await expect(dialog).toContainText('Someone else changed the subscription big-order');
    await expect(button(dialog, 'Keep editing')).toBeFocused();
    await expectAccessible(page);
    await page.keyboard.press('Enter');
    await expect(words).toContainText('price is above 50');
    expect(await stored()).toBe(theirs);
    await page.keyboard.press('ControlOrMeta+S');
    await button(dialog, 'Load theirs').click();
    await expect(words).toContainText('price is above 55');
    await saveMine('48');
    await expect.poll(stored).toContain('price > 48');

    await page.evaluate(() => void (location.hash = '#/tables/floors'));
    await field('least, row 1').fill('11');
    await http.send('POST', '/api/tables/floors/rows', JSON.stringify({ put: [['east', 1]] }));
    await button(page, 'Save').click();
    await button(dialog, 'Overwrite').click();
    await expect.poll(() => http.send('GET', '/api/tables/floors')).toContain('["west","11"]');
    expect(await http.send('GET', '/api/tables/floors')).not.toContain('"east"');
  });

  await test.step('asks for a pattern like some events', async () => {
    for (const topic of ['failed', 'failed', 'accepted']) await http.publish(`auth/${topic}`, { ip: '192.0.2.7' });
    await openView(page, 'Sources');
    await page.getByRole('treeitem', { name: 'auth' }).first().click();
    const rows = page.getByRole('row', { name: '192.0.2.7' });
    await expect(rows).toHaveCount(3);
    await rows.first().click();
    await rows.last().click({ modifiers: ['Shift'] });
    await button(page, 'A pattern like this').click();
    await expect(words).toHaveText(/^For each ip, match when auth\/failed arrives 2 times .*, then auth\/accepted/);
    await expect(backtest).toContainText('1 match in 3 events');
  });

  await test.step('tries a file, which needs a choice', async () => {
    await button(page, 'New').click();
    await expect(canvas).toContainText('Draw a pattern');
    await dropFile(canvas, 'presses.csv', READINGS);
    await expect(backtest).toContainText('the day or the month may come first');
    await button(backtest, 'Day first').click();
    await expect(words).toHaveText('For each machine, match when value is at least 95 on presses.');
    await expect(backtest.getByRole('img')).toHaveAccessibleName(/^2 matches over value, from \d Feb 2026/);
    await button(page, 'Save').click();
    await expect(region(page, 'Notifications')).toContainText('Saved presses');
  });

  await test.step('keeps a match as a test, sees an edit fail it, and asks what the edit would change', async () => {
    await http.subscribe('loud', 'noise [when db > 80] ==> Notify { send [to desktop] }');
    for (const db of [85, 95]) await http.publish('noise', { db });
    await page.evaluate(() => (location.hash = '#/detection/loud'));
    await button(page, 'Keep as a test').click();
    await expect(button(page, 'Kept as a test')).toBeVisible();
    await button(page, 'Edit').click();
    await expect(region(page, 'Problems')).toHaveText('No problems, and 1 test passes');
    await page.getByRole('textbox', { name: 'When', exact: true }).fill('db > 99');
    await button(page, '1 of 1 test fails').click();
    await page.getByText('Why', { exact: true }).click();
    await expect(page.getByRole('tabpanel', { name: 'Tests' })).toContainText('db was 95, not > 99');
    const yaml = page.getByRole('textbox', { name: 'The tests as YAML' });
    await yaml.fill((await yaml.inputValue()).replace(/matches:[^]*/, 'matches: []'));
    await button(page, 'What would change?').click();
    await expect(dialog.getByRole('status')).toContainText('0 matches gained, 2 lost');
    await expect(dialog.getByRole('table', { name: 'Who would have been told' })).toContainText('desktop02');
    await expectAccessible(page);
    await button(dialog, 'Save').click();
    await expect.poll(() => http.send('GET', '/api/subscriptions/loud/tests')).toContain('matches: []');
    await http.send('DELETE', '/api/subscriptions/loud');
  });

  await test.step('starts from a recipe, and moves the subscriptions as a file', async () => {
    await button(page, 'Recipes').click();
    await button(dialog, 'An unpaid order').click();
    await expectAccessible(page);
    await button(dialog, 'Use this recipe').click();
    await expect(backtest.getByRole('list', { name: 'Matches of the backtest' })).toHaveText(/1002due:75$/);
    await expect(region(page, 'Problems')).toHaveText('No problems, and 1 test passes');

    await openView(page, 'Detection');
    const { name, bytes } = await savedBy(product, button(page, 'Export all'));
    const before = await stored();
    await http.send('DELETE', '/api/subscriptions/big-order');
    await chooseFiles(button(page, 'Import…'), { [name]: bytes, 'broken.xml': '<seq>' });
    await expect(dialog.getByRole('listitem')).toHaveText(['presses']);
    await button(dialog, 'Replace').click();
    await expect(region(page, 'Notifications')).toContainText(/Imported 2 subscriptions.*broken.xml: line 1/);
    expect(await stored()).toBe(before);
    await expect(page.getByRole('switch', { name: 'Run big-order' })).not.toBeChecked();
  });
});
