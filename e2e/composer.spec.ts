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
