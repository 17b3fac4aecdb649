import { button, drag, editorText, openView, region } from './support/console.ts';
import { expect, test } from './support/fixtures.ts';

test('draws a pattern, sees it wait and fire, and is refused an operator that is stopped', async ({ page, http }) => {
  const palette = region(page, 'Palette');
  const canvas = region(page, 'Canvas');
  const vacancy = button(canvas, 'Drop or add an event').first();
  const addEvents = async (...topics: string[]) => {
    for (const topic of topics) {
      await drag(button(palette, 'Event'), vacancy);
      await page.getByLabel('Topic', { exact: true }).fill(topic);
    }
  };

  await test.step('build a two-step pattern with the mouse, and switch it on', async () => {
    await openView(page, 'Composer');
    await drag(button(palette, 'Sequence'), canvas);
    await page.getByLabel('Within').fill('10m');
    await addEvents('door/opened', 'motion/hall');
    await page.getByLabel('Name of the subscription').fill('intruder');
    await expect(region(page, 'Shorthand')).toContainText('door/opened; motion/hall');
    await expect(editorText(page)).toContainText('<seq within="10m">');
    await button(page, 'Save and switch on').click();
    await expect(page.getByRole('switch', { name: 'Run intruder' })).toBeChecked();
  });

  const sequence = region(page, 'Tree').getByRole('group', { name: 'Sequence' });
  const matches = region(page, 'Matches');

  await test.step('the first event waits in the tree', async () => {
    await expect(sequence).toContainText('Nothing waits here');
    await http.publish('door/opened', { door: 'front' });
    await expect(sequence).toContainText('1 waiting');
    await expect(sequence).toContainText('motion/hall');
    await expect(region(page, 'Waiting')).toContainText('door/opened door:"front"');
    await expect(matches).toContainText('No matches yet');
  });

  await test.step('the second completes the match', async () => {
    await http.publish('motion/hall', { level: 7 });
    await expect(matches.getByRole('listitem')).toHaveText([/door\/opened.*"front".*motion\/hall.*level:7/s]);
    await expect(sequence).toContainText('Nothing waits here');
  });

  await test.step('with operator.xor stopped, an <xor> is refused', async () => {
    await openView(page, 'Services');
    await page.getByRole('switch', { name: 'Run operator.xor' }).click();
    await expect(page.getByRole('listitem', { name: 'operator.xor' })).toContainText('stopped');

    await openView(page, 'Composer');
    await button(page, 'New').click();
    await expect(canvas).toContainText('Draw a pattern');
    await drag(palette.getByRole('button', { name: /stopped/ }), canvas);
    await addEvents('pump/a', 'pump/b');
    await expect(editorText(page)).toContainText('<xor');
    await button(page, 'Save and switch on').click();
    await expect(page.getByRole('alert').filter({ hasText: 'Not saved' })).toContainText('operator.xor');
    expect(JSON.parse(await http.send('GET', '/api/subscriptions'))).toMatchObject([
      { id: 'intruder', state: 'running' },
    ]);
  });
});
