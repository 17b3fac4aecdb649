import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expectAccessible } from './support/axe.ts';
import { button, region } from './support/console.ts';
import { expect, test } from './support/fixtures.ts';

const FILE = join(import.meta.dirname, '../../shared/data/office-temperature.csv');

test('an analyst draws a rule on real readings, and rewinds it', async ({ page, http }) => {
  test.skip(!existsSync(FILE) && (!process.env.CI || !!process.env.GITHUB_ACTIONS), 'needs the public data sets');
  const readings = readFileSync(FILE, 'utf8')
    .trim()
    .split('\n')
    .slice(1)
    .map((line) => line.split(','))
    .map(([time, value]) => ({ time: `${time.replace(' ', 'T')}Z`, value: Number(value) }));
  const crossings = (isBeyond: (value: number) => boolean) =>
    readings.filter(({ value }, n) => isBeyond(value) && !(n && isBeyond(readings[n - 1].value))).length;
  await http.subscribe('cold', '[clock event] state(office) [when value < 60] [for 3h]');
  const batch = readings.map((data, id) => ({
    specversion: '1.0',
    id: `r${id}`,
    source: 'office',
    type: 'office',
    time: data.time,
    data,
  }));
  await http.send('POST', '/events/office', JSON.stringify(batch), 'application/cloudevents-batch+json');
  const go = (hash: string) => page.evaluate((to) => void (location.hash = to), hash);
  await go('#/sources?topic=office&chart=value&from=2013-07-01T00:00Z&to=2014-06-01T00:00Z');
  const [rule, threshold] = [page.getByRole('group', { name: 'Rule' }), page.getByLabel('Threshold')];

  await test.step('the matches follow the line, by the keyboard and by the pointer', async () => {
    await expect(button(page, 'Draw a rule')).toBeEnabled();
    await button(page, 'Draw a rule').press('Enter');
    await expect(threshold).toBeFocused();
    await threshold.fill('80');
    await expect(rule.getByRole('status')).toHaveText(`${crossings((value) => value > 80)} matches`);
    await expect(page.locator('.match-mark')).toHaveCount(crossings((value) => value > 80));
    await page.locator('.threshold').hover();
    await page.mouse.down();
    await page.locator('.u-over').hover();
    await page.mouse.up();
    const limit = Number(await threshold.inputValue());
    expect(limit).toBeLessThan(78);
    await expect(rule.getByRole('status')).toHaveText(`${crossings((value) => value > limit)} matches`);
  });

  await test.step('a marked incident gives a rule that finds only it, and a draft', async () => {
    await button(page, 'Mark an incident').press('Enter');
    await page.getByLabel('From', { exact: true }).fill('2013-12-20T00:00');
    await page.getByLabel('To', { exact: true }).fill('2013-12-28T00:00');
    await expectAccessible(page);
    await page.keyboard.press('Enter');
    await expect(threshold).toHaveValue(/^8[1-6]/);
    const limit = Number(await threshold.inputValue());
    expect(readings.filter(({ value }) => value > limit).every(({ time }) => time.startsWith('2013-12-2'))).toBe(true);
    await button(page, 'Open as a draft').press('Enter');
    await expect(region(page, 'In words')).toContainText(`value is above ${limit} on office`);
    await expect(region(page, 'Backtest')).toContainText(`${crossings((value) => value > limit)} match`);
  });

  await test.step('a rewind shows the state that one of the readings began', async () => {
    const first = readings.findIndex(({ value }) => value < 60);
    const { events } = JSON.parse(
      await http.send('GET', `/api/events?topic=office&when=${encodeURIComponent(`$id = 'r${first + 1}'`)}`),
    );
    await go(`#/detection/cold?after=${events[0].sequence}`);
    await expect(region(page, 'Waiting')).toContainText(String(readings[first].value).slice(0, 5));
  });
});
