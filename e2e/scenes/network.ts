/** The map of proxies and links. All the readings are made up, and every far end is on loopback. */
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, type Page } from '@playwright/test';
import { connect } from '#dist/client.js';
import { openView, region } from '../support/console.ts';
import { httpOf } from '../support/fixtures.ts';
import { serve } from '../support/launch.ts';

type Http = ReturnType<typeof httpOf>;

const OVERHEAT = `<subscription at="publisher" clock="event" lateness="0s" by="press">
  <repeat times="3" within="1m"><event topic="demo/temperature" when="value > 90"/></repeat>
</subscription>`;

let cleanUp: (() => Promise<void>) | undefined;
export const end = () => cleanUp?.();

async function prepare(http: Http) {
  if (cleanUp) return;
  const folder = mkdtempSync(join(tmpdir(), 'tocsin-'));
  const server = await serve(folder);
  const far = httpOf(folder);
  const set = async (id: string, values: object) => {
    await http.send('PUT', `/api/settings/${id}`, JSON.stringify({ values }));
    await http.send('POST', `/api/services/${id}/start`);
  };
  await http.subscribe('overheat', OVERHEAT);
  await http.subscribe('shaking', 'demo/vibration [when value > 95]');
  await set('link.mqtt-bridge', {
    brokers: [{ url: `127.0.0.1:${far.ports.mqtt}`, in: ['host/#'], localPrefix: 'office/' }],
  });
  const file = join(folder, 'bus.xml');
  writeFileSync(
    file,
    readFileSync('examples/bus.xml', 'utf8')
      .replaceAll('61613', far.ports.stomp)
      .replace(/<lazyTime>\d+|<value>.*<\/value>/g, (old) => (old[1] === 'l' ? '<lazyTime>0' : '')),
  );
  await set('link.bus', { file });
  const url = `tcp://127.0.0.1:${http.ports.native}`;
  const topics = { 'press-1': 'temperature', 'press-2': 'temperature', 'pump-house': 'vibration' };
  const clients = await Promise.all(Object.keys(topics).map((name) => connect({ url, name, publishes: ['demo/#'] })));
  let n = 0;
  const timer = setInterval(() => {
    for (const [index, [press, topic]] of Object.entries(topics).entries())
      void clients[index].publish({ topic: `demo/${topic}`, data: { press, value: (n++ * 37) % 100 } });
  }, 10);
  cleanUp = async () => {
    clearInterval(timer);
    await Promise.all([server.stop(), ...clients.map((client) => client.close())]);
    rmSync(folder, { recursive: true, force: true });
  };
}

export const scenes = [
  {
    name: 'network',
    async show(page: Page, http: Http) {
      await prepare(http);
      await openView(page, 'Network');
      await page.getByRole('button', { name: 'press-1' }).click();
      await expect(region(page, 'Detail')).toHaveText(/Published\d,\d{3}/, { timeout: 60_000 });
    },
  },
];
