import { once } from 'node:events';
import { connect } from 'node:net';
import { connectAsync } from 'mqtt';
import { OVERHEAT, alarmRows, heat } from './support/alarms.ts';
import { expectAccessible } from './support/axe.ts';
import { button, drag, eventRows, openView, region } from './support/console.ts';
import { savedBy } from './support/files.ts';
import { expect, test } from './support/fixtures.ts';

const HTML = '<img src=x onerror=alert(1)>';
const lines = (count: number, line: (n: number) => object) =>
  Array.from({ length: count }, (_, n) => JSON.stringify(line(n))).join('\n');

/** Has a STOMP client refuse one message until it is a dead letter. */
async function makeDeadLetter(port: number) {
  const socket = connect(port, '127.0.0.1').setEncoding('utf8');
  socket.write('CONNECT\naccept-version:1.2\nhost:x\n\n\0SEND\ndestination:/queue/jobs\n\nmend the pump\0');
  socket.write('SUBSCRIBE\nid:1\ndestination:/queue/jobs\nack:client-individual\n\n\0');
  let refused = 0;
  socket.on('data', (text: string) => {
    for (const [, id] of text.matchAll(/^ack:(.*)$/gm)) socket[++refused < 6 ? 'write' : 'end'](`NACK\nid:${id}\n\n\0`);
  });
  await once(socket, 'close');
}

test("an operator's day", async ({ page, product, http }) => {
  const [rows, pane, dialog] = [eventRows(page), region(page, 'Event'), page.getByRole('dialog')];
  const topic = (name: string) => page.getByRole('treeitem', { name, exact: true });
  const publishAll = (name: string, body: string) => http.send('POST', `/events/${name}`, body, 'application/x-ndjson');

  await test.step('the first run offers a command, and sees its event arrive', async () => {
    await expect(region(page, 'Watch this computer')).toHaveText(/Memory\d+%/);
    await expectAccessible(page);
    await button(page, 'Copy the curl command').click();
    await expect(button(page, 'Copied')).toBeVisible();
    await http.publish('test/hello', { value: 21.5 });
    await page.getByRole('button', { name: 'It has arrived' }).click();
    await expect(rows).toHaveText([/21\.5/]);
  });

  await test.step('a field is charted, and the list is filtered and scrolled back through history', async () => {
    await publishAll(
      'plant/temp',
      lines(700, (n) => ({ press: `p${n % 2}`, n, value: n % 100 })),
    );
    await page.getByRole('searchbox', { name: 'Search' }).fill('temp');
    await expect(topic('test/hello')).toBeHidden();
    await topic('plant/temp').click();
    await button(page, 'Chart value').click();
    await expect(region(page, 'Chart of value')).toHaveText(/p0.*p1/);
    await expect(page.getByRole('img', { name: 'The last 700 values of value' })).toBeVisible();
    await expectAccessible(page);
    await expect(async () => {
      await page.getByRole('grid').evaluate((list) => list.scrollTo(0, list.scrollHeight));
      await expect(rows.last()).toContainText('n:0 ', { timeout: 200 });
    }).toPass({ intervals: [50] });
    await button(page, 'Resume').click();

    await page.getByLabel('Filter by a condition').fill('value >');
    await expect(region(page, 'Events').getByRole('alert')).toBeVisible();
    await page.getByLabel('Filter by a condition').fill('value > 98 and n < 200');
    await expect(rows).toHaveText([/n:199/, /n:99/]);
    await page.getByLabel('Filter by a condition').fill('');
    await button(page, 'Close the chart').click();
  });

  await test.step('a range of the past is listed, charted, narrowed by a drag and exported', async () => {
    const start = new Date('2026-03-01T00:00').getTime();
    await publishAll(
      'old-temp',
      lines(1440, (n) => ({ time: new Date(start + n * 60_000).toISOString(), n })),
    );
    await topic('old-temp').click();
    await button(page, 'Chart n').click();
    await page.getByLabel('Time range').selectOption('Last hour');
    await expect(region(page, 'Events')).toContainText('No event in this range');
    await page.getByLabel('Time range').selectOption('Exact times…');
    await dialog.getByLabel('From').fill('2026-03-01T02:00');
    await dialog.getByLabel('To').fill('2026-03-01T22:00');
    await button(dialog, 'Apply').click();
    await expect(rows.first()).toContainText(/1 Mar 2026, 21:59.*n:1319/);
    await button(page, 'Export…').click();
    const csv = String((await savedBy(product, button(dialog, 'Export'))).bytes);
    expect(csv.trim().split('\n')).toHaveLength(1 + 1200);
    await expect(dialog).toContainText('Events are kept for 7d');
    await button(dialog, 'Close').click();
    const plot = page.getByRole('img', { name: 'The mean and range per 5m of n' }).locator('.u-over');
    await expectAccessible(page);
    await drag(plot, plot, 0.75);
    await expect(rows.first()).toContainText(/1 Mar 2026, 1[67]:/);
    await page.getByLabel('Time range').selectOption('Any time');
    await topic('plant/temp').click();
  });

  await test.step('a pause loses nothing, even once history has let it go', async () => {
    await expect(rows.first()).toContainText('n:699');
    await button(page, 'Pause').click();
    await publishAll(
      'plant/temp',
      lines(1500, (n) => ({ press: 'p0', n: 700 + n, value: 1 })),
    );
    await expect(button(page, 'Show 1,500 new')).toBeVisible();
    await expect(rows.first()).toContainText('n:699');
    await http.send('DELETE', '/api/topics?topic=plant/temp');
    await button(page, 'Show 1,500 new').click();
    await button(page, 'Export…').click();
    await dialog.getByLabel('Events').selectOption('listed');
    await dialog.getByLabel('Format').selectOption('jsonl');
    const text = String((await savedBy(product, button(dialog, 'Export'))).bytes);
    const numbers = text
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).n);
    expect(numbers.slice(-1501)).toEqual(Array.from({ length: 1501 }, (_, n) => 699 + n));
  });

  await test.step('HTML shows as text, a formula exports as text, and a 64-bit number is whole', async () => {
    await page.getByRole('searchbox', { name: 'Search' }).fill('shop');
    for (const total of ['9007199254740993', '-5']) {
      const body = `{"total": ${total}, "note": "${HTML}", "sum": "=1+1"}`;
      await http.send(
        'POST',
        '/api/events',
        JSON.stringify({ topic: `shop/${HTML}`, body, headers: { [HTML]: `=${HTML}` } }),
      );
    }
    await topic('shop').click();
    await expect(rows).toHaveCount(2);
    await page.getByRole('grid').press('ArrowDown');
    await pane.getByRole('tab', { name: 'Diff' }).click();
    await expect(pane).toContainText(/− +"total": 9007199254740993,\+ +"total": -5/);
    await page.getByRole('grid').press('End');
    for (const [form, text] of Object.entries({
      XML: '>9007199254740993<',
      Hex: '7b 22 74 6f',
      Text: '{"total": 9',
      JSON: '"total": 9007199254740993',
    })) {
      await pane.getByRole('tab', { name: form }).click();
      await expect(pane.locator('pre')).toContainText(text);
    }
    await expect(pane.getByRole('heading', { name: `shop/${HTML}` })).toBeVisible();
    await expect(pane.getByRole('definition').first()).toHaveText(`=${HTML}`);
    await expect(page.getByRole('main').locator('img')).toHaveCount(0);
    await button(page, 'Export…').click();
    const [head, first, second] = String((await savedBy(product, button(dialog, 'Export'))).bytes).split('\r\n');
    expect(head).toBe(`\uFEFFtime,topic,source,id,${HTML},total,note,sum`);
    expect(first).toContain(`,'=${HTML},9007199254740993,${HTML},'=1+1`);
    expect(second).toContain(',-5,');
  });

  await test.step('an event is published, saved and sent again, by keyboard', async () => {
    await button(page, 'Resume').click();
    await page.keyboard.press('ControlOrMeta+K');
    await page.keyboard.type('publish an');
    await expectAccessible(page);
    await page.keyboard.press('Enter');
    await dialog.getByLabel('Topic', { exact: true }).fill('shop/till');
    await dialog.getByLabel('Name to save it under').fill('A sale');
    // As another window would, before this one has heard of it.
    await page.evaluate(() => {
      const saved = ['A refund', 'A sale'].map((name) => ({ name, publication: { topic: 'theirs' } }));
      localStorage.setItem('tocsin.saved-events', JSON.stringify({ state: { saved }, version: 0 }));
    });
    await page.keyboard.press('Enter');
    await button(page, 'Overwrite').press('Enter');
    await expect(button(dialog, 'Send A refund')).toBeVisible();
    await expectAccessible(page);
    await dialog.getByLabel('Topic', { exact: true }).press('Enter');
    await page.mouse.move(0, 0);
    await expect(rows).toHaveCount(3);
    await button(page, 'Publish…').click();
    await button(dialog, 'Send A sale').press('Enter');
    await expect(rows).toHaveCount(4);
  });

  await test.step('a declared field rejects an event, which the overview shows, and which is mended and resent', async () => {
    await topic('shop/till').click();
    await button(page, 'Fields…').click();
    await dialog.getByLabel('Declared type of value').selectOption('double');
    await button(dialog, 'Save').click();
    await expect(dialog).toBeHidden();
    await expect(http.publish('shop/till', { value: 'much' })).rejects.toThrow('value');
    await http.subscribe(
      'sales',
      '<subscription><event topic="shop/till"/><notify mode="pull"><send to="desktop"/></notify></subscription>',
    );
    await makeDeadLetter(http.ports.stomp);
    await page.keyboard.type('go');
    await expect(region(page, 'Needs attention')).toContainText('The queue DLQ/jobs');
    await expectAccessible(page);
    await region(page, 'Needs attention').getByRole('link', { name: 'Events rejected' }).click();
    await region(page, 'Rejected events').getByRole('button', { name: 'value' }).click();
    await expectAccessible(page);
    await button(page, 'Mend and resend…').click();
    await button(dialog, 'Publish').click();
    await expect(dialog.getByRole('alert')).toContainText('no double');
    await dialog.getByLabel('Body', { exact: true }).fill('{"value": 7}');
    await button(dialog, 'Publish').click();
    await expect(page.getByRole('link', { name: 'Open the match' })).toBeVisible();
  });

  await test.step('queues are browsed, resent and purged, and a client is disconnected', async () => {
    await button(page, 'Resend the dead letters of DLQ/jobs').click();
    await button(region(page, 'Queues'), 'jobs').click();
    await expect(region(page, 'Detail')).toContainText('mend the pump');
    await button(page, 'Purge jobs').click();
    await button(dialog, 'Purge').click();
    await expect(region(page, 'Detail')).toContainText('Nothing waits in it');

    const client = await connectAsync(`mqtt://127.0.0.1:${http.ports.mqtt}`, { clientId: 'pump', reconnectPeriod: 0 });
    try {
      await client.subscribeAsync('valves/#');
      await region(page, 'Clients').getByRole('row', { name: 'valves/#' }).getByRole('button').click();
      await button(dialog, 'Disconnect').click();
      await expect.poll(() => client.connected).toBe(false);
    } finally {
      await client.endAsync(true);
    }
    await openView(page, 'Overview');
    await expect(region(page, 'Recent matches')).toContainText('sales');
    await button(page, 'Mark drops as seen').click();
    await expect(region(page, 'Needs attention')).toContainText('All is well');
  });

  await test.step('an alarm leads to its chart, its events and its why, and is answered', async () => {
    const detail = region(page, 'Detail');
    await http.subscribe('overheat', OVERHEAT);
    await heat(http, 'warm', 95);
    await heat(http, HTML, 120);
    await heat(http, 'cool', 20);
    await page.keyboard.type('ga');
    await expect(alarmRows(page)).toHaveText([/critical<img.* is too hotunanswered/, /minorwarm is warm/]);
    await button(page, 'Chart of warm is warm').click();
    await expect(page.getByRole('img', { name: 'The last 1 value of value' })).toBeVisible();
    await page.goBack();
    await button(page, `Events of ${HTML} is too hot`).click();
    await expect(rows).toHaveText([/120/]);
    await page.goBack();
    await button(page, 'Why warm is warm').click();
    await expect(region(page, 'Why')).toContainText('Which event filled which place');
    await page.goBack();

    await page.getByRole('link', { name: 'warm is warm' }).click();
    await button(detail, 'Shelve…').click();
    await dialog.getByLabel('Comment').fill(HTML);
    await button(dialog, 'Shelve').click();
    await button(detail, 'Unshelve').click();
    await button(page, 'Acknowledge warm is warm').click();
    await expect(detail.getByRole('listitem')).toContainText([/Acknowledged by/, /Returned/, HTML, /Raised/]);
    await expect(page.getByRole('link', { name: 'Alarms 1 unanswered' })).toBeVisible();
    await expectAccessible(page);
  });

  await test.step('the wall board sounds for a new alarm', async () => {
    const notes = await page.evaluateHandle(() => {
      const [played, { start }] = [[] as number[], OscillatorNode.prototype];
      OscillatorNode.prototype.start = function (at) {
        played.push(this.frequency.value);
        start.call(this, at);
      };
      return played;
    });
    await page.getByRole('link', { name: 'Wall board' }).click();
    await expect(page.getByRole('listitem')).toHaveText([/too hotunanswered/, /warmacknowledged/]);
    await button(page, 'Sound is off').click();
    await expect(button(page, 'Sound is on')).toBeVisible();
    await expect.poll(() => notes.jsonValue()).toHaveLength(1);
    await heat(http, 'cool', 120);
    await expect.poll(() => notes.jsonValue()).toHaveLength(1 + 6);
    await page.evaluate(() => void (location.hash = '#/inbox/log'));
    await expect(page.getByRole('tabpanel', { name: 'Delivery log' })).toBeVisible();
  });

  await test.step('the report proposes a cure for a chattering alarm', async () => {
    for (const value of [95, 20, 95, 20, 95, 20]) await heat(http, 'flaky', value);
    await page.getByRole('tab', { name: 'Report' }).click();
    await button(page, 'Propose a change to overheat, for flaky is warm').click();
    await button(page, 'Open in the composer').first().click();
    // A `settle` misses none of the alarms, so it comes before every `for`.
    await expect(region(page, 'In words')).toContainText(/riding out dips shorter than \d/);
  });
});
