import { expectAccessible } from './support/axe.ts';
import { startCluster } from './support/cluster.ts';
import { openView, region } from './support/console.ts';
import { expect, test } from './support/fixtures.ts';

test('the console at one node shows the whole cluster, a live tree from all, a lost node and the loss of NATS', async ({
  page,
}) => {
  await openView(page, 'Cluster');
  await expect(page.getByRole('main')).toContainText('tocsin serve --cluster');

  const { servers, nodes, stop } = await startCluster(['north', 'south'], 1, '--lease=1');
  const [north, south] = nodes;
  try {
    await north.subscribe('pair', '[by door] open; close');
    await Promise.all(Array.from({ length: 17 }, (_, door) => north.publish('open', { door })));
    await page.goto(`${south.origin}/#token=${south.token}`);
    await page.getByRole('link', { name: 'Node south' }).click();
    await expect(region(page, 'Nodes').getByRole('row')).toHaveText([
      /Node/,
      /northsteward.*ready6 partitions6 shards/,
      /souththis node.*ready6 partitions6 shards/,
    ]);
    await expect(region(page, 'Partitions')).toContainText('12 of 12 detecting');
    await expectAccessible(page);
    await page.goto(`${south.origin}/#/detection/pair`);
    await expect(page.getByRole('main')).toContainText('17 waiting');

    await north.kill();
    await openView(page, 'Overview');
    await region(page, 'Needs attention').getByRole('link', { name: 'The node north is lost' }).click();
    await expect(region(page, 'Nodes').getByRole('row')).toHaveText([
      /Node/,
      /north.*lost0 partitions0 shards/,
      /southsteward.*ready12 partitions12 shards/,
    ]);
    await servers[0].kill();
    await expect(region(page, 'NATS')).toContainText('unreachable');
    await expect(region(page, 'Nodes')).toContainText('cut off');
  } finally {
    await stop();
  }
});
