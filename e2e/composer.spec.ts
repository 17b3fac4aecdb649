import { expectAccessible } from './support/axe.ts';
import { drawn } from './support/composer.ts';
import { button, drag, editorText, openView, region, replaceXml } from './support/console.ts';
import { chooseFiles } from './support/files.ts';
import { expect, test } from './support/fixtures.ts';

const XML = `<subscription id="pair">
  <!-- the night shift asked for this -->
  <seq>
    <event topic="a"/>
    <event topic="b"/>
  </seq>
</subscription>`;

test('keeps canvas, XML and shorthand in step, and shows what is wrong', async ({ page, http }) => {
  const [canvas, problems] = [region(page, 'Canvas'), region(page, 'Problems')];
  const shorthand = page.getByLabel('The subscription as shorthand');
  const dialog = page.getByRole('dialog');
  await http.publish('plant/temperature', { celsius: 20 });
  await openView(page, 'Composer');
  await page.getByRole('tab', { name: 'XML' }).click();

  await test.step('comments outlast the mouse, the keys, the shorthand and undo', async () => {
    await replaceXml(page, XML);
    await expect(shorthand).toHaveValue(/a; b$/);
    await drag(drawn(page, 'b'), drawn(page, 'a'), 0.1);
    await expect(shorthand).toHaveValue(/b; a$/);
    await shorthand.fill('[id pair] b; c; (');
    await expect(region(page, 'Shorthand').getByRole('alert')).toContainText('Column');
    await shorthand.fill('[id pair] b; c; a');
    await drawn(page, 'a').press('Shift+ArrowLeft');
    await expect(shorthand).toHaveValue(/b; a; c$/);
    await expect(drawn(page, 'a')).toBeFocused();
    await page.keyboard.press('Delete');
    await expect(drawn(page, 'Sequence')).toBeFocused();
    await page.keyboard.press('ControlOrMeta+Z');
    await expect(shorthand).toHaveValue(/b; a; c$/);
    await expect(editorText(page)).toContainText('<!-- the night shift asked for this -->');
  });

  await test.step('an error shows on its line and on its node', async () => {
    await replaceXml(page, XML.replace('topic="b"', 'topic="b" when="value >"'));
    await expect(problems).toContainText('Line 5');
    await expect(region(page, 'XML').locator('.squiggly-error')).toBeVisible();
    await expect(canvas.locator('[data-faulty]')).toHaveAccessibleName(/^2 b when/);
    await replaceXml(page, XML.replace('</seq>', ''));
    await expect(problems).toContainText('Malformed XML');
    await expect(canvas).toContainText('The text cannot be read');
  });

  await test.step('tags, topics and fields are completed', async () => {
    const suggestions = page.locator('.suggest-widget');
    await replaceXml(page, '<or>');
    await page.keyboard.type('<ev');
    await expect(suggestions).toContainText('event');
    await page.keyboard.press('Enter');
    await suggestions.getByText('plant/temperature').click();
    await expect(editorText(page)).toContainText('<or><event topic="plant/temperature"/>');
    await replaceXml(page, '<event topic="plant/+" when="ce');
    await page.keyboard.press('Control+Space');
    await expect(suggestions).toContainText('celsius');
    await page.keyboard.press('Escape');
  });

  await test.step('an operator that is stopped leaves the palette, and is refused', async () => {
    await http.send('POST', '/api/services/operator.xor/stop');
    await replaceXml(page, XML.replaceAll('seq', 'xor'));
    await button(page, 'Save and switch on').click();
    await expect(page.getByRole('alert').filter({ hasText: 'Not saved' })).toContainText('operator.xor');
    await expect(button(region(page, 'Palette'), 'Exactly one of')).toBeDisabled();
  });

  await test.step("the broker's warnings show, the event clock is suggested, and a save asks before it drops", async () => {
    await http.subscribe('pair', XML);
    await http.publish('a', { time: new Date(Date.now() - 3_600_000).toISOString() });
    await page.getByLabel('Open a subscription').selectOption('pair');
    await expect(problems.getByRole('button')).toHaveText([/for ever.*Line 3/]);

    const bounded = XML.replace('<seq>', '<seq within="1h">');
    await replaceXml(page, bounded.replace('topic="b"', 'topic="b" when="v > 5 AND v = 3"'));
    await expect(problems.getByRole('button')).toHaveText([/never.*Line 5/]);
    await expect(region(page, 'XML').locator('.squiggly-warning').first()).toBeVisible();
    await expect(region(page, 'Canvas').locator('[data-faulty][data-tone=wait]')).toHaveAccessibleName(/^2 b when/);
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

  await test.step('a Sigma rule becomes the draft', async () => {
    const rule = (title, line) => `title: ${title}\nlevel: high\ndetection:\n  s:\n    ${line}\n  condition: s\n`;
    await chooseFiles(button(page, 'Import a subscription or a Sigma rule'), {
      'cold.yml': rule('Too cold', 'degrees|lt: 5'),
      'mild.yml': rule('Mild', 'degrees: 20'),
      'odd.yml': rule('Odd', 'degrees|re: 2(?=0)'),
    });
    await dialog.getByLabel('Topic of its events').fill('plant/temperature');
    await expect(dialog.getByRole('alert')).toContainText('odd.yml:5:17: This regular expression');
    await button(dialog, 'Mild').click();
    await chooseFiles(button(dialog, 'Mapping…'), { 'names.yml': 'fields: { degrees: celsius }' });
    await expect(dialog).toContainText("wildcard(celsius, '20')");
    await button(dialog, 'Open as the draft').click();
    await expect(region(page, 'Backtest')).toContainText('1 match in 1 event');
  });

  await test.step('a window is tried on a range, and started from the past', async () => {
    for (const kwh of [4, 5, 6]) await http.publish('meter', { kwh });
    await shorthand.fill('[id daily] window(meter) [over 24h] [when sum(kwh) > 8]');
    await page.getByLabel('Time range').selectOption('Last 7 days');
    await expect(region(page, 'Backtest')).toContainText('1 match in 3 events');
    await button(page, 'Start from the past…').click();
    await expect(dialog.getByLabel('From')).toHaveValue('1d');
    await button(dialog, 'Save and switch on').click();
    await expect(dialog).toContainText(/taken in 3 events.*1 match in that time was not sent/);
    await expectAccessible(page);
    await button(dialog, 'Show it in Detection').click();
    await expect(page.getByRole('main', { name: 'Detection' })).toContainText('daily');
  });
});
