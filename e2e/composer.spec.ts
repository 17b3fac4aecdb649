import { button, drag, editorText, openView, region, replaceXml } from './support/console.ts';
import { expect, test } from './support/fixtures.ts';

const XML = `<subscription id="pair">
  <!-- the night shift asked for this -->
  <seq>
    <event topic="a"/>
    <event topic="b"/>
  </seq>
</subscription>`;

test('keeps canvas, XML and shorthand in step, with comments, through undo and a reload', async ({ page, http }) => {
  const canvas = region(page, 'Canvas');
  const shorthand = region(page, 'Shorthand');
  await http.publish('c', { n: 1 });
  await openView(page, 'Composer');
  await replaceXml(page, XML);
  await expect(shorthand).toContainText('a; b');

  await drag(button(canvas, 'b'), button(canvas, 'a'), 0.1);
  await expect(shorthand).toContainText('b; a');
  await drag(button(region(page, 'Palette'), 'c'), button(canvas, 'b'), 0.9);
  await expect(shorthand).toContainText('b; c; a');
  await button(canvas, 'a').press('Delete');
  await expect(button(canvas, 'a')).toBeHidden();
  await page.keyboard.press('ControlOrMeta+Z');
  await expect(shorthand).toContainText('b; c; a');

  await page.reload();
  await expect(editorText(page)).toContainText('<!-- the night shift asked for this -->');
  await button(page, 'Save').click();
  await expect(region(page, 'Notifications')).toContainText('Saved pair');
  expect(await http.send('GET', '/api/subscriptions/pair')).toMatch(/night shift.*"b".*"c".*"a"/s);
});

test('shows an error on its line and on its node, and completes tags and topics', async ({ page, http }) => {
  const problems = region(page, 'Problems');
  const canvas = region(page, 'Canvas');
  await http.publish('plant/temperature', { value: 20 });
  await openView(page, 'Composer');

  await replaceXml(page, XML.replace('topic="b"', 'topic="b" when="value >"'));
  await expect(problems).toContainText('Line 5');
  await expect(region(page, 'XML').locator('.squiggly-error')).toBeVisible();
  await expect(canvas.locator('[data-faulty]')).toHaveAccessibleName('b');

  await replaceXml(page, XML.replace('</seq>', ''));
  await expect(problems).toContainText('Malformed XML');
  await expect(canvas).toContainText('The text cannot be read');

  const suggestions = page.locator('.suggest-widget');
  await replaceXml(page, '<or>');
  await page.keyboard.type('<ev');
  await expect(suggestions).toContainText('event');
  await page.keyboard.press('Enter');
  await suggestions.getByText('plant/temperature').click();
  await expect(editorText(page)).toContainText('<or><event topic="plant/temperature"/>');
});

test("shows the broker's warnings, suggests the event clock, and asks before it drops", async ({ page, http }) => {
  const problems = region(page, 'Problems');
  const dialog = page.getByRole('dialog');
  await http.subscribe('pair', XML);
  await http.publish('a', { time: new Date(Date.now() - 3_600_000).toISOString() });
  await openView(page, 'Composer');
  await page.getByLabel('Open a subscription').selectOption('pair');
  await expect(problems.getByRole('button')).toHaveText([/for ever.*Line 3/]);

  const bounded = XML.replace('<seq>', '<seq within="1h">');
  await replaceXml(page, bounded.replace('topic="b"', 'topic="b" when="v > 5 AND v = 3"'));
  await expect(problems.getByRole('button')).toHaveText([/never.*Line 5/]);
  await expect(region(page, 'XML').locator('.squiggly-warning').first()).toBeVisible();
  await expect(region(page, 'Canvas').locator('[data-faulty][data-tone=wait]')).toHaveAccessibleName('b');
  await replaceXml(page, bounded.replace('topic="b"', `topic="b" when="lookup('limits', v, 'most') > 1"`));
  await expect(problems.getByRole('button')).toHaveText([/limits.*Line 5/]);

  // What waits for the unchanged first step is kept, so there is nothing to ask.
  await replaceXml(page, bounded);
  await button(page, 'Save').click();
  await expect(region(page, 'Notifications')).toContainText('Saved pair');

  await expect(page.getByText(/Events on a arrive about 1h/)).toBeVisible();
  await button(page, 'Use the event clock').click();
  await expect(editorText(page)).toContainText('clock="event"');
  await expect(button(page, 'Use the event clock')).toBeHidden();
  await button(page, 'Save').click();
  await expect(dialog.getByRole('listitem')).toHaveCount(1);
  await button(dialog, 'Cancel').click();
  expect(await http.send('GET', '/api/subscriptions/pair')).not.toContain('clock');
  await button(page, 'Save').click();
  await button(dialog, 'Replace').click();
  await expect.poll(() => http.send('GET', '/api/subscriptions/pair')).toContain('clock="event"');
});
