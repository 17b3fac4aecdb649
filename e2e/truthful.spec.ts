/** The console says what is so, loses nothing, and has an address for each place. Each journey has one broker. */
import { once } from 'node:events';
import { connect, createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import type { Page } from '@playwright/test';
import { connectAsync, type IPublishPacket } from 'mqtt';
import { button, coveredControls, eventRows, openView, region } from './support/console.ts';
import { drawn } from './support/composer.ts';
import { dropFile } from './support/files.ts';
import { SMALL, expect, httpOf, test } from './support/fixtures.ts';
import { serve } from './support/launch.ts';

const visit = (page: Page, address: string) => page.evaluate((hash) => void (location.hash = hash), address);
const topicRow = (page: Page, name: string) => page.getByRole('treeitem', { name, exact: true });

async function stomp(port: number) {
  const socket = connect(port, '127.0.0.1').on('error', () => undefined);
  const send = (head: string, body = '') => socket.write(`${head}\n\n${body}\0`);
  send('CONNECT\naccept-version:1.2\nhost:/');
  await once(socket, 'data');
  return { send, close: () => socket.destroy() };
}

test('events are listed, typed and sent again as they are', async ({ page, http, product, dataDir }) => {
  const dialog = page.getByRole('dialog');
  const get = async (path: string) => JSON.parse(await http.send('GET', `/api/${path}`));
  const put = (path: string, body: object) => http.send('PUT', `/api/${path}`, JSON.stringify(body));
  const condition = page.getByLabel('Filter by a condition');
  await page.setViewportSize(SMALL);
  for (const value of [1, 95, 99]) await http.publish('plant/temp', { value, motor: { rpm: 900 } });

  await test.step('a paused list follows a new condition', async () => {
    await openView(page, 'Sources');
    await topicRow(page, 'plant/temp').click();
    await expect(eventRows(page)).toHaveCount(3);
    await button(page, 'Pause').click();
    await http.publish('plant/temp', { value: 200 });
    await expect(button(page, 'Show 1 new')).toBeVisible();
    await condition.fill('value > 100');
    await expect(eventRows(page)).toHaveText([/200/]);
  });

  await test.step('a reload and Back keep the topic, the condition and the range', async () => {
    await page.getByLabel('Time range').selectOption('1h');
    await page.reload();
    await expect(topicRow(page, 'plant/temp')).toHaveAttribute('aria-selected', 'true');
    await expect(condition).toHaveValue('value > 100');
    await expect(page.getByLabel('Time range')).toHaveValue('1h');
    await openView(page, 'Alarms');
    await page.getByRole('tab', { name: 'Shelved' }).click();
    await page.getByLabel('Search', { exact: true }).pressSequentially('a&b?');
    await page.reload();
    await expect(page.getByLabel('Search', { exact: true })).toHaveValue('a&b?');
    await expect(page.getByRole('tab', { name: 'Shelved' })).toHaveAttribute('aria-selected', 'true');
    for (let steps = 3; steps--;) await page.goBack();
    await expect(page.getByLabel('Time range')).toHaveValue('');
    await expect(eventRows(page)).toHaveText([/200/]);
  });

  await test.step('an inherited type is only shown, and a nested field gets one', async () => {
    await put('types', { topic: 'plant/#', fields: [{ name: 'value', type: 'double' }] });
    await button(page, 'Fields…').click();
    await expect(dialog).toContainText('double, from plant/#');
    await expect(dialog.getByLabel('Declared type of value')).toHaveCount(0);
    await dialog.getByLabel('Declared type of motor.rpm').selectOption('int');
    await button(dialog, 'Save').click();
    await expect(dialog).toHaveCount(0);
    await expect(http.publish('plant/temp', { motor: { rpm: 'fast' } })).rejects.toThrow('motor.rpm');
    expect((await get('types')).at(-1).fields).toEqual([{ name: 'motor.rpm', type: 'int', required: false }]);
  });

  await test.step('an MQTT message is sent again as it came, and once for a double click', async () => {
    const client = await connectAsync(`mqtt://127.0.0.1:${http.ports.mqtt}`, {
      protocolVersion: 5,
      reconnectPeriod: 0,
    });
    const got: Partial<IPublishPacket>[] = [];
    client.on('message', (_topic, payload, { qos, retain, properties }) =>
      got.push({ payload, qos, retain, properties }),
    );
    await client.subscribeAsync('door', { qos: 2, rap: true });
    const properties = { correlationData: Buffer.from([0, 255]), userProperties: { tag: ['a', 'b'] } };
    await client.publishAsync('door', '[{"open": 1}, {"open": 2}]', { qos: 2, retain: true, properties });
    await condition.fill('');
    await topicRow(page, 'door').click();
    await button(page, 'Send it again…').click();
    await button(dialog, 'Publish').click();
    await expect.poll(() => got.length).toBe(2);
    expect(got[1]).toEqual(got[0]);
    await client.endAsync();

    await button(page, 'Publish…').click();
    await dialog.getByLabel('Name to save it under').fill('knock');
    await button(dialog, 'Save').click();
    await button(dialog, 'Send knock').dblclick();
    await expect(dialog).toHaveCount(0);
    expect((await get('events?topic=door')).events).toHaveLength(3);
  });

  await test.step("a second tab's saved events stay", async () => {
    const [other] = await Promise.all([page.waitForEvent('popup'), page.evaluate(() => void open(location.href))]);
    for (const tab of [page, other]) await button(tab, 'Publish…').click();
    for (const [tab, name] of [
      [other, 'theirs'],
      [page, 'ours'],
    ] as const) {
      await tab.getByLabel('Name to save it under').fill(name);
      await button(tab, 'Save').click();
      await expect(button(page, `Send ${name}`)).toBeVisible();
    }
    await expect(region(other, 'Saved events').getByRole('listitem')).toHaveText(['ours', 'theirs', 'knock']);
    await other.close();
    await button(dialog, 'Cancel').click();
  });

  await test.step("a queue's rejected event is mended, and reaches the queue with its priority", async () => {
    await put('types', { topic: 'queue/orders', fields: [{ name: 'amount', type: 'int' }] });
    const sender = await stomp(http.ports.stomp);
    sender.send('SEND\ndestination:/queue/orders\npriority:8', '{"amount": "many"}');
    await openView(page, 'Delivery');
    await region(page, 'Rejected events').getByRole('button', { name: 'amount' }).click();
    await button(page, 'Mend and resend…').click();
    await dialog.getByLabel('Body', { exact: true }).fill('{"amount": 3}');
    await button(dialog, 'Publish').click();
    await expect(dialog).toHaveCount(0);
    const { events } = await get('queues/events?kind=queue&name=orders');
    expect(events).toMatchObject([{ data: { amount: 3 }, priority: 8 }]);
    sender.close();
  });

  await test.step('a queue shows what a hung consumer holds, and counts no absent one', async () => {
    const hung = await stomp(http.ports.stomp);
    hung.send('SUBSCRIBE\nid:1\ndestination:/queue/jobs\nack:client-individual\nprefetch-count:1000');
    for (let job = 0; job < 600; job++) hung.send('SEND\ndestination:/queue/jobs', `{"job": ${job}}`);
    const options = { clientId: 'away', clean: false, reconnectPeriod: 0 };
    const away = await connectAsync(`mqtt://127.0.0.1:${http.ports.mqtt}`, options);
    await away.subscribeAsync('bell', { qos: 1 });
    await away.endAsync();
    await http.publish('bell', '1');
    await button(page, 'jobs').click();
    await expect(region(page, 'Detail')).toContainText('Unacknowledged: 600 events');
    const cells = region(page, 'Queues').getByRole('row', { name: 'away' }).getByRole('cell');
    await expect(cells).toContainText(['away', '1', '0', '0', '0', '0', '0', '0']);
    expect(await coveredControls(page)).toEqual([]);
    await openView(page, 'Overview');
    await expect(region(page, 'Needs attention')).toContainText('600 unacknowledged');
    hung.close();
  });

  await test.step('a new group or rule for history does not replace one of its name', async () => {
    await put('groups/night', { title: 'Night shift' });
    await put('history', { topic: 'plant/temp', maxAge: '30d', maxBytes: 2 ** 30 });
    for (const [address, adding, label, name] of [
      ['#/people/groups', 'New group…', 'Name', 'night'],
      ['#/settings/history', 'Add a rule…', 'Topic', 'plant/temp'],
    ]) {
      await visit(page, address);
      await button(page, adding).click();
      await dialog.getByLabel(label, { exact: true }).fill(name);
      await button(dialog, 'Save').click();
      await button(dialog, 'Keep editing').click();
      await button(dialog, 'Cancel').click();
    }
    expect(await get('history')).toMatchObject([{ maxAge: '30d' }]);
    expect((await get('groups')).items).toMatchObject([{ title: 'Night shift' }]);
  });

  await test.step('the audit log says what changed, and when', async () => {
    await put('history', { topic: 'plant/temp', maxAge: '60d', maxBytes: 2 ** 30 });
    await page.getByRole('tab', { name: 'Audit log' }).click();
    const newest = region(page, 'Audit log').getByRole('row').nth(1);
    await expect(newest).toContainText(/Saved the rule for the history of plant\/temp\s*Max age: from 30d to 60d$/);
    await expect(newest).toContainText(/\d{4}, \d\d:\d\d:\d\d [A-Z]{3}/);
  });

  await test.step('a topic with a rule and a type keeps its events, and its place in the tree after a restart', async () => {
    await product.server!.stop();
    const again = await serve(dataDir, product.server!.port);
    try {
      await page.reload();
      await openView(page, 'Sources');
      await topicRow(page, 'plant/temp').click();
      await expect(eventRows(page)).toHaveCount(4);
    } finally {
      await again.stop();
    }
  });
});

test('a bridge is what its form said, and a backtest is of all its data', async ({ page, http, dataDir }) => {
  const dialog = page.getByRole('dialog');
  const bridges = async () => JSON.parse(await http.send('GET', '/api/settings/link.mqtt-bridge')).values.brokers ?? [];
  const server = await serve(join(dataDir, 'far'));
  const { mqtt } = httpOf(join(dataDir, 'far')).ports;
  page.once('close', () => void server.kill());
  // It stands before that broker, and lets a connection through when it is told to.
  const far = createServer((socket) => socket.on('error', () => undefined)).listen(0, '127.0.0.1');
  await once(far, 'listening');
  async function bridge() {
    await openView(page, 'Network');
    await button(page, 'Bridge an MQTT broker…').click();
    await dialog.getByLabel('Address').fill(`127.0.0.1:${(far.address() as AddressInfo).port}`);
    await dialog.getByLabel('Put them under').fill('far');
    const [[socket]] = await Promise.all([once(far, 'connection'), button(dialog, 'Connect').click()]);
    return () => pipeline(socket, connect(mqtt, '127.0.0.1'), socket, () => undefined);
  }

  await test.step('Cancel adds no bridge', async () => {
    const accept = await bridge();
    await button(dialog, 'Cancel').click();
    accept();
    await expect.poll(bridges).toEqual([]);
  });

  await test.step('its prefix is a level, the Overview says when it is down, and it is removed on the map', async () => {
    const accept = await bridge();
    accept();
    await expect(page.getByRole('heading', { name: 'far/#' })).toBeVisible();
    expect(await bridges()).toMatchObject([{ localPrefix: 'far/' }]);
    far.close();
    await server.stop();
    await openView(page, 'Overview');
    await region(page, 'Needs attention')
      .getByRole('link', { name: /The link to .*far is/ })
      .click();
    await region(page, 'Links').getByRole('button').click();
    await button(page, 'Remove…').click();
    await button(dialog, 'Remove').click();
    await expect(page.getByText('No proxy or link is connected')).toBeVisible();
  });

  await test.step('the least and the greatest are of the whole file, and Next match begins at its first', async () => {
    const values = Array.from({ length: 3000 }, (_, at) => ({ 7: 2.08, 8: 108.5 })[at] ?? 30 + (at % 2 ? at % 40 : 40));
    const rows = values.map((value, at) => `${new Date(Date.UTC(2020, 0, 1, 0, at)).toISOString()},${value}`);
    await openView(page, 'Composer');
    await dropFile(region(page, 'Backtest'), 'heat.csv', ['time,value', ...rows].join('\n'));
    await expect(region(page, 'Backtest')).toContainText('in 3,000 events');
    await drawn(page, 'State').click();
    await expect.soft(page.getByRole('group', { name: 'Values seen in value' })).toHaveText(/^2\.08 min.*108\.5 max$/);
    await page.getByLabel('Value', { exact: true }).fill('70');
    await expect(region(page, 'Backtest')).toContainText(/1,\d{3} matches/);
    await button(page, 'Step through').click();
    await button(page, 'Next match').click();
    await expect(page.getByRole('group', { name: 'Stepping' })).toContainText('Event 3 of 3,000');
  });
});
