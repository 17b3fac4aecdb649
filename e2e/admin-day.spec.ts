import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expectAccessible } from './support/axe.ts';
import { button, openView, region } from './support/console.ts';
import { expect, test } from './support/fixtures.ts';

const configuration = (bdd: string) => `<tocsin apply="manual"><service id="filter.bdd" state="${bdd}"/></tocsin>`;

test.use({ configuration: configuration('started') });

test("an admin's day", async ({ page, http, dataDir }) => {
  const [pane, dialog] = [region(page, 'Service'), page.getByRole('dialog').last()];
  const card = (id: string) => page.getByRole('listitem', { name: id, exact: true });
  const choose = (id: string) => card(id).getByRole('link').click();
  const tab = (name: string) => page.getByRole('tab', { name }).click();

  await test.step('an example runs, labelled, and goes with one click', async () => {
    await button(page.getByRole('group', { name: 'A factory' }), 'Run it').click();
    await expect(region(page, 'Tree')).toContainText('simulated/factory/temperature');
    await openView(page, 'Sources');
    await expect(
      page.getByRole('treeitem', { name: 'simulated/factory/temperature' }).getByLabel('simulated'),
    ).toBeVisible();
    await page.getByRole('button', { name: 'Simulated examples are running' }).click();
    await expect(page.getByRole('treeitem', { name: 'simulated' })).toHaveCount(0);
    expect(JSON.parse(await http.send('GET', '/api/subscriptions'))).toEqual([]);
    expect(JSON.parse(await http.send('GET', '/api/events?topic=simulated/%23')).events).toEqual([]);
  });

  await test.step('a detector is tried in the shadow and swapped in, and what waited still matches', async () => {
    await http.subscribe(
      'twice',
      '<subscription by="n"><repeat times="2" within="1h"><event topic="a"/></repeat></subscription>',
    );
    await openView(page, 'Services');
    await choose('detector.tree');
    await button(pane, 'Shadow run').click();
    await expect(pane).toContainText('Same matches0');
    for (const n of [1, 1, 2]) await http.publish('a', { n });
    await expect(pane).toContainText('Same matches1Differentnone');
    await expect(card('protocol.http')).toContainText('/s');
    await expectAccessible(page);
    await button(pane, 'End the shadow run').click();
    await button(pane, 'Make it active').click();
    await expect(card('detector.tree').getByLabel('active', { exact: true })).toBeVisible();
    await http.publish('a', { n: 2 });
    expect(JSON.parse(await http.send('GET', '/api/subscriptions/twice/matches')).matches).toHaveLength(2);
  });

  await test.step('a stop says first what it would affect', async () => {
    await choose('operator.repeat');
    await expect(pane).toContainText(/1 subscription would be suspended.*The subscription twice/);
    await page.getByRole('switch', { name: 'Run operator.repeat' }).click();
    await expect(dialog).toContainText('The subscription twice');
    await button(dialog, 'Stop anyway').click();
    await expect(pane.getByRole('list', { name: 'Log' })).toContainText('It is stopped');
    await openView(page, 'Overview');
    await expect(region(page, 'Needs attention')).toContainText('twice is suspended');
    await openView(page, 'Services');
    await page.getByRole('switch', { name: 'Run operator.repeat' }).click();
  });

  await test.step('settings are changed in a form, and ones that do not work are refused', async () => {
    await choose('protocol.stomp');
    await button(pane, 'Settings…').click();
    await expect(dialog.getByLabel('Port', { exact: true }).first()).toBeDisabled();
    await dialog.getByLabel('Host', { exact: true }).first().fill('localhots');
    await button(dialog, 'Save and restart').click();
    await expect(dialog.getByRole('alert')).toContainText('not an IP address');
    await expectAccessible(page);
    await dialog.getByLabel('Host', { exact: true }).first().fill('');
    await dialog.getByLabel('Max connections').first().fill('5');
    await button(dialog, 'Save and restart').click();
    await expect(pane.getByRole('list', { name: 'Log' })).toContainText('localhots');
    await expect(page.getByRole('dialog')).toBeHidden();
    expect(JSON.parse(await http.send('GET', '/api/settings/protocol.stomp')).values).toEqual({
      port: 0,
      maxConnections: 5,
    });
  });

  await test.step('a plug-in is loaded and removed', async () => {
    await button(page, 'Load a plug-in…').click();
    await dialog.getByLabel('Path').fill(resolve('examples/plugins/rising'));
    await button(dialog, 'Load').click();
    await expect(pane).toContainText('<rising>');
    await openView(page, 'Settings');
    await tab('Plug-ins');
    await page.getByRole('button', { name: /^Remove / }).click();
    await button(dialog, 'Remove').click();
    await expect(region(page, 'Plug-ins')).toContainText('None is loaded');
  });

  await test.step('a change of the configuration is previewed, applied and rolled back', async () => {
    const bdd = async () =>
      JSON.parse(await http.send('GET', '/api/services')).find(({ id }) => id === 'filter.bdd').state;
    writeFileSync(join(dataDir, 'tocsin.xml'), configuration('stopped'));
    await tab('Configuration');
    await expect(page.getByRole('cell', { name: 'Stop filter.bdd' })).toBeVisible();
    await button(page, 'Apply').click();
    await expect.poll(bdd).toBe('stopped');
    await expect(button(page, 'Roll back to version 1')).toBeVisible();
    await expectAccessible(page);
    await button(page, 'Roll back to version 1').click();
    await button(dialog, 'Roll back').click();
    await expect.poll(bdd).toBe('running');
  });

  await test.step('an account gets a token, and the audit log has it all but the password', async () => {
    await tab('Accounts');
    await button(page, 'New account…').click();
    await dialog.getByLabel('Name').fill('press-line');
    await dialog.getByLabel('Password').fill('made-up password');
    await dialog.getByLabel('May publish on').fill('plant/#');
    await button(dialog, 'Save').click();
    await button(page, 'Tokens of press-line').click();
    await button(dialog, 'Make a token').click();
    const headers = { authorization: `Bearer ${await dialog.getByLabel('The new token').textContent()}` };
    const publish = async (topic: string) =>
      (await fetch(`${http.origin}/events/${topic}`, { method: 'POST', headers, body: '1' })).status;
    expect([await publish('plant/a'), await publish('office/a')]).toEqual([202, 403]);
    await expectAccessible(page);
    await button(dialog, 'Close').click();

    await tab('Audit log');
    await expect(region(page, 'Audit log')).toContainText(
      /Made a token.*Saved the account.*Rolled the configuration back.*Loaded the plug-in.*Saved the settings/,
    );
    await expect(region(page, 'Audit log')).not.toContainText('made-up password');
    await expectAccessible(page);
  });
});
