/** Each input, set up through its form, with its first event. What is sent is made up, and every sender is on loopback. */
import { spawn } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { expect, type Page } from '@playwright/test';
import { newClient } from 'sparkplug-client';
import { button, openView, region } from '../support/console.ts';
import type { httpOf } from '../support/fixtures.ts';

type Http = ReturnType<typeof httpOf>;

const closers: (() => unknown)[] = [];
export const end = () => Promise.all(closers.splice(0).map((close) => close()));

const snippet = (page: Page, name: string) => page.getByRole('group', { name }).locator('pre').innerText();
const field = (page: Page, name: string) => page.getByLabel(name, { exact: true });

/** By tab: what its first event has in it, and how it is brought about. */
const INPUTS: Record<string, [string, (page: Page, http: Http) => Promise<unknown>]> = {
  Syslog: [
    'syslog/web-1/sshd',
    async (page) => {
      await field(page, 'Port').fill('0');
      await field(page, 'Address').fill('0.0.0.0');
      await button(page, 'Start listening').click();
      await expect(page.getByRole('alert')).toContainText('there are no accounts');
      await field(page, 'Address').fill('');
      await button(page, 'Start listening').click();
      const port = Number(/-P (\d+)/.exec(await snippet(page, 'From a terminal'))![1]);
      const socket = createSocket('udp4');
      closers.push(() => socket.close());
      for (const line of ['hello', '<38>1 - web-1 sshd 7 - - Failed password for root'])
        socket.send(line, port, '127.0.0.1');
      await expect(region(page, 'Refused')).toContainText('This is not syslog');
    },
  ],
  Webhooks: [
    'hooks/deploys',
    async (page) => {
      await field(page, 'Name').fill('deploys');
      await button(page, 'Add the hook').click();
      const headers = { authorization: `Bearer ${await snippet(page, 'Secret, shown only now')}` };
      await fetch(await snippet(page, 'Address'), { method: 'POST', headers, body: '{"status": "failed"}' });
    },
  ],
  Prometheus: [
    'prometheus/tocsin/tocsin_events_total',
    async (page, { origin, token }) => {
      await field(page, 'Address').fill(origin);
      await field(page, 'Job').fill('tocsin');
      await field(page, 'Header').fill(`Authorization: Bearer ${token}`);
      await field(page, 'Metrics').fill('tocsin_events_total');
      await button(page, 'Add the target').click();
    },
  ],
  OpenTelemetry: [
    'otlp/logs/checkout',
    async (page, http) => {
      expect(await snippet(page, 'For an SDK')).toContain(`ENDPOINT='${http.origin}'`);
      const resource = { attributes: [{ key: 'service.name', value: { stringValue: 'checkout' } }] };
      const logRecords = [{ severityNumber: 17, body: { stringValue: 'Payment failed' } }];
      await http.send(
        'POST',
        '/v1/logs',
        JSON.stringify({ resourceLogs: [{ resource, scopeLogs: [{ logRecords }] }] }),
      );
    },
  ],
  'Sparkplug B': [
    'sparkplug/plant/line-1/-/Oven/Temperature',
    async (page) => {
      await button(page, 'Start reading').click();
      const serverUrl = await snippet(page, 'The MQTT server');
      const edge = newClient({
        serverUrl,
        username: 'edge',
        password: 'any',
        clientId: 'edge',
        groupId: 'plant',
        edgeNode: 'line-1',
      });
      closers.push(() => edge.stop());
      const metrics = [{ name: 'Oven/Temperature', type: 'Float', value: 21.3 } as const];
      edge.on('birth', () => edge.publishNodeBirth({ timestamp: Date.now(), metrics }));
    },
  ],
  Kafka: [
    'kafka/orders',
    async (page) => {
      const mock = spawn('kcat', ['-P', '-b', 'mock', '-t', 'idle', '-X', 'test.mock.num.brokers=1']);
      closers.push(() => mock.kill('SIGKILL'));
      const [server] = /127\.0\.0\.1:\d+/.exec(String(await once(mock.stderr, 'data')))!;
      spawn('kcat', ['-P', '-b', server, '-t', 'orders']).stdin.end('{"total": 1250}\n');
      await field(page, 'Servers').fill(server);
      await field(page, 'Topics').fill('orders');
      await field(page, 'Begin with').selectOption('earliest');
      await button(page, 'Add the cluster').click();
    },
  ],
};

async function openInput(page: Page, tab: string) {
  await openView(page, 'Inputs');
  await page.getByRole('tab', { name: tab }).click();
}

export async function setUp(page: Page, http: Http, tab: string) {
  const [topic, act] = INPUTS[tab];
  await openInput(page, tab);
  await expect(region(page, 'Arrived')).toContainText(/Nothing yet|Waiting/);
  await act(page, http);
  await expect(region(page, 'Arrived').getByRole('list')).toContainText(topic);
}

const done = new Set<string>();

export const scenes = Object.keys(INPUTS).map((tab) => ({
  name: `inputs-${tab.split(' ')[0].toLowerCase()}`,
  async show(page: Page, http: Http) {
    if (!done.has(tab)) await setUp(page, http, tab);
    done.add(tab);
  },
}));
