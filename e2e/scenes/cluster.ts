/** Three nodes on three NATS servers, all on loopback. The readings are made up. */
import { expect, type Page } from '@playwright/test';
import mqtt from 'mqtt';
import { startCluster } from '../support/cluster.ts';
import { openView, region } from '../support/console.ts';

let cluster: Awaited<ReturnType<typeof startCluster>>;
let cleanUp: (() => Promise<void>) | undefined;
export const end = () => cleanUp?.();

async function prepare(page: Page) {
  if (cleanUp) return;
  cluster = await startCluster(['north', 'south', 'west'], 3);
  cleanUp = cluster.stop;
  const { nodes } = cluster;
  await nodes[0].subscribe('left-open', '[by door] demo/open; demo/close');
  const clients = await Promise.all(
    [0, 1, 1, 2, 2, 2].map((node, index) =>
      mqtt.connectAsync(`mqtt://127.0.0.1:${nodes[node].ports.mqtt}`, {
        clientId: `gate-${index}`,
        reconnectPeriod: 0,
      }),
    ),
  );
  // Their nodes are killed under them.
  for (const client of clients) client.on('error', () => {});
  let n = 0;
  const timer = setInterval(() => {
    for (const client of clients)
      client.publish(n++ % 7 ? 'demo/open' : 'demo/close', JSON.stringify({ door: (n * 37) % 900 }));
  }, 20);
  cleanUp = async () => {
    clearInterval(timer);
    await Promise.all([cluster.stop(), ...clients.map((client) => client.endAsync(true))]);
  };
  await page.goto(`${nodes[1].origin}/#token=${nodes[1].token}`);
}

export const scenes = [
  { name: 'cluster-none', show: (page: Page) => openView(page, 'Cluster') },
  {
    name: 'cluster',
    async show(page: Page) {
      await prepare(page);
      await openView(page, 'Cluster');
      await expect(region(page, 'Partitions')).toContainText('12 of 12 detecting');
      await expect(region(page, 'Partitions')).not.toContainText('none yet');
    },
  },
  {
    name: 'cluster-tree',
    async show(page: Page) {
      await page.goto(`${cluster.nodes[1].origin}/#/detection/left-open`);
      await expect(page.getByRole('main')).toContainText(/\d{3} waiting/);
    },
  },
  {
    name: 'cluster-clients',
    async show(page: Page) {
      await openView(page, 'Delivery');
      await expect(region(page, 'Clients')).toContainText('west');
    },
  },
  {
    name: 'cluster-lost',
    async show(page: Page) {
      await cluster.nodes[2].kill();
      await openView(page, 'Cluster');
      await expect(page.getByRole('main')).toContainText('The node west is lost');
    },
  },
  {
    name: 'cluster-cut-off',
    async show(page: Page) {
      await Promise.all(cluster.servers.map(({ kill }) => kill()));
      await expect(region(page, 'NATS')).toContainText('unreachable');
    },
  },
  {
    name: 'cluster-overview',
    async show(page: Page) {
      await openView(page, 'Overview');
      await expect(region(page, 'Needs attention')).toContainText('NATS cannot be reached');
    },
  },
];
