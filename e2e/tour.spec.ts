/** Follows docs/tour.md. Its commands, and what it says will be shown, are read from the page. */
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { blocksOf, textOf } from '../test/docs/pages.ts';
import { startScript } from '../test/docs/script.ts';
import { drawn } from './support/composer.ts';
import { button, openView, region } from './support/console.ts';
import { chooseFiles } from './support/files.ts';
import { expect, test } from './support/fixtures.ts';

test('the tour', async ({ page, http, dataDir }) => {
  const text = textOf('tour');
  // The fixture stands in for the first block, `npm start`.
  const [, alias, ...blocks] = blocksOf('tour').map(({ body }) => body);
  const quotes = [...text.matchAll(/^> (.*)/gm)].map(([, line]) => line.replaceAll('`', ''));
  const unused = new Set([...text.matchAll(/\*\*(.+?)\*\*/g)].map(([, words]) => words));
  /** A label must be one that the tour names, and each that it names must be used. */
  const label = (words: string) => (expect(text).toContain(`**${words}**`), unused.delete(words), words);
  const view = (name: string) => openView(page, label(name));
  const tab = (name: string) => page.getByRole('tab', { name: label(name), exact: true }).click();
  const click = (name: string) => button(page, label(name)).last().click();
  const pick = (name: string) => button(region(page, 'Palette'), label(name)).click();
  async function set(name: string, value: string) {
    expect(text).toContain(`\`${value}\``);
    await page.getByLabel(label(name), { exact: true }).fill(value);
  }
  async function runNext() {
    const script = `shopt -s expand_aliases\n${alias}${blocks.shift()}`;
    const env = { PATH: process.env.PATH, TOCSIN_DATA: dataDir };
    return (await promisify(execFile)('bash', ['-ec', script], { env })).stdout;
  }

  await test.step('publish events', async () => {
    await runNext();
    await view('Sources');
    await expect(page.getByRole('treeitem', { name: 'auth/accepted' })).toBeVisible();
  });

  await test.step('draw the pattern', async () => {
    await view('Composer');
    await pick('auth/failed');
    await pick('Repeat');
    await set('Times', '5');
    await set('Within', '5m');
    await pick('auth/accepted');
    await drawn(page, label('Sequence')).click();
    await set('Within', '10m');
    await tab('Subscription');
    await set('By', 'ip');
    await page.getByLabel('Name of the subscription').fill('break-in');
    await expect(region(page, 'In words')).toHaveText(quotes.shift()!);
    await click('Save and switch on');
    await expect(page.getByRole('main', { name: label('Detection') })).toBeVisible();
  });

  await test.step('watch it wait, and ask why', async () => {
    await runNext();
    await expect(region(page, 'Tree')).toContainText('203.0.113.7waits for auth/accepted');
    await tab('Why?');
    await region(page, 'Why').getByRole('link').first().click();
    await expect(region(page, 'Why')).toContainText(quotes.shift()!);
    await tab('Matches');
    await runNext();
    await expect(region(page, 'Matches')).toContainText(/203\.0\.113\.7.*6 events/);
  });

  const pager = startScript(blocks.shift()!);
  try {
    await test.step('tell a person', async () => {
      await expect.poll(() => pager.output.stdout).toContain('\n');
      await view('People');
      await click('New recipient…');
      await set('Id', 'on-call');
      await page.getByLabel('Channel 1').selectOption(label('webhook'));
      await page.getByLabel('Address 1', { exact: true }).fill(pager.output.stdout.trim());
      await click('Save');
      await expect(page.getByRole('dialog')).toBeHidden();

      await view('Detection');
      await click('Edit');
      await tab('Notify');
      await click('Add a notify');
      await click('Send');
      await set('To', 'on-call');
      await click('Save');
      await expect(page.getByRole('tab', { name: label('XML') })).toBeVisible();
      const stored = async () => (await http.send('GET', '/api/subscriptions/break-in')).trim();
      await expect.poll(stored).toBe(blocks.shift()!.trim());
      await runNext();
    });

    await test.step('swap the detector while it waits', async () => {
      await view('Services');
      const card = page.getByRole('listitem', { name: 'detector.tree', exact: true });
      await card.getByRole('link', { name: label('tree') }).click();
      await click('Make it active');
      await expect(card.getByLabel('active', { exact: true })).toBeVisible();
      await runNext();
      await expect.poll(() => pager.output.stdout).toContain(blocks.shift());
      await view('Alarms');
      await tab('Matches');
      await expect(page.getByRole('row', { name: 'on-call' })).toContainText('open');
      await click('Acknowledge all');
      await button(page.getByRole('dialog'), 'Acknowledge all').click();
      await expect(page.getByRole('row', { name: 'on-call' })).toBeHidden();
      await tab('Delivery log');
      await expect(page.getByRole('row', { name: 'on-call' })).toContainText('sent');
    });
  } finally {
    await pager.stop();
  }

  await test.step('try it on a file', async () => {
    const backtest = region(page, 'Backtest');
    await view('Composer');
    await chooseFiles(button(backtest, label('Open a file…')), {
      'logins.csv': readFileSync('examples/tour/logins.csv'),
    });
    await expect(backtest).toContainText(/1 match in \d+ events/.exec(text)![0]);
    await drawn(page, 'Repeat').click();
    await set('Within', '15m');
    await drawn(page, 'Sequence').click();
    await set('Within', '20m');
    await expect(backtest).toContainText('2 matches');
    expect(JSON.parse(await runNext())).toMatchObject({ key: '203.0.113.7' });
  });

  expect([...blocks, ...quotes, ...unused]).toEqual([]);
});
