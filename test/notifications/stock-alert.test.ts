import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, onTestFinished, test, vi } from 'vitest';
import { testBroker } from '../support/broker.ts';
import { startSmsc } from '../support/smsc.ts';
import { startSmtp } from '../support/smtp.ts';
import { toolsFor, until } from './rig.ts';

const EXAMPLE = 'examples/stock-alert';
const PHONE = '+12025550118';

test('the stock alert: one SMS and one e-mail a day, across a restart, and all that can be texted', async () => {
  const [smsc, smtp] = [await startSmsc(), await startSmtp()];
  vi.stubEnv('SMPP_PORT', String(smsc.port));
  vi.stubEnv('SMTP_PORT', String(smtp.port));
  onTestFinished(() => vi.unstubAllEnvs());
  const config = `${EXAMPLE}/tocsin.xml`;
  let broker = await testBroker({ config });
  const sent = async () => {
    const tools = toolsFor(broker);
    await tools.settle();
    await until(async () => (await tools.metric('outbox_waiting')).some(({ value }) => value)).toBe(false);
  };
  const quote = async (line) => {
    expect((await broker.request('POST', '/events/101', line)).status).toBe(202);
    await sent();
  };
  const reply = async (text, from = PHONE) => {
    const before = smsc.texts.length;
    await smsc.text(from, text);
    await until(() => smsc.texts.length).toBe(before + 1);
    return smsc.texts.pop().text;
  };
  await broker.put('demand', '"$tocsin/people/main/+" [when via = \'text\']');

  expect(await reply('SUB 101 ACME')).toContain('Subscribed to Stock alert: 101 ACME 5.');
  for (const line of ['ACME&4.9&104.90&1', 'GLOBEX&9&109&1', 'ACME&-5.0&95.00&2', 'ACME&7&107&3']) await quote(line);
  expect(smsc.texts).toEqual([{ from: '4770', to: PHONE, text: 'ACME is down 5% at 95.00.' }]);
  expect(smtp.mails).toMatchObject([
    {
      recipients: ['customer-17@example.com'],
      subject: 'ACME is down 5%',
      html: expect.stringContaining('<b>ACME</b>'),
    },
  ]);
  await until(() => toolsFor(broker).log({ state: 'delivered', subscription: 'quotes' })).toHaveLength(1);
  // The quotes that nobody wanted were never stored.
  expect((await broker.api.call('inbox.list', {})).items).toHaveLength(1);
  expect((await broker.matches('demand')).at(-1).events[0].data).toEqual({
    ...{ change: 'subscribed', business: 'main', recipient: PHONE, via: 'text' },
    ...{ offer: 101, values: { stock: 'ACME', percent: 5 }, wantedBy: 2 },
  });

  await broker.broker.stop();
  broker = await testBroker({ config, dataDir: broker.dataDir, clock: broker.clock });
  broker.clock.jump(23.9 * 3_600_000);
  await quote('ACME&6&106&4');
  expect([smsc.texts.length, smtp.mails.length]).toEqual([1, 1]);
  broker.clock.jump(0.1 * 3_600_000);
  await quote('ACME&6&106&5');
  expect([smsc.texts.at(-1).text, smtp.mails.length]).toEqual(['ACME is up 6% at 106.', 2]);

  // RFC 8058: a GET changes nothing, and one POST is enough.
  const header = (name) => smtp.mails[1].headerLines.find(({ key }) => key === name).line;
  const url = /<(.*)>/s.exec(header('list-unsubscribe'))[1];
  const choices = async () => (await broker.api.call('recipients.get', { id: 'customer-17' })).choices;
  expect(header('list-unsubscribe-post')).toContain('List-Unsubscribe=One-Click');
  expect(await (await fetch(url)).text()).toContain('Unsubscribe?');
  expect(await choices()).toHaveLength(1);
  const form = new FormData();
  form.set('List-Unsubscribe', 'One-Click');
  expect((await fetch(url, { method: 'POST', body: form, redirect: 'manual' })).status).toBe(200);
  expect(await choices()).toEqual([]);

  expect(await reply('help')).toMatch(/^Example Brokerage\nSUB 101 STOCK \[PERCENT\]: Stock alert\n/);
  expect(await reply('sub101 globex 2,5%.')).toContain('101 GLOBEX 2.5.');
  expect(await reply('SUB 101 acme 99')).toBe('Percent can be 50 at most. Text SUB 101 STOCK [PERCENT]');
  // A value is data, whatever it looks like.
  expect(await reply(`SUB 101 "x' OR 1=1 OR 'x'='x" 1`)).toContain('Subscribed');
  expect(await reply('UNSUB 101 acme')).toBe('Unsubscribed from 101 ACME 5.');
  expect(await reply('LIST')).toBe(`You have:\n101 GLOBEX 2.5\n101 "X' OR 1=1 OR 'X'='X" 1`);
  expect(await reply('Stop!')).toContain('no more messages');
  for (const line of ['GLOBEX&9&109&1', 'INITECH&9&109&1']) await quote(line);
  expect(smsc.texts).toHaveLength(2);
  expect(await reply('START')).toContain('on again');

  await broker.put('fire', `fire ==> Notify { send [to ${PHONE}], send [to desktop] [after 5m] }`);
  await broker.publish('fire');
  await sent();
  const [, code] = /Reply ACK (\d+)$/.exec(smsc.texts.at(-1).text);
  expect(await reply(`ACK ${code}`, '+12025550119')).toBe('None of your messages has that code.');
  expect(await reply(`ack ${code}`)).toBe('Acknowledged fire.');
  const page = (await reply('LINK')).split(' ').at(-1);
  expect(await (await fetch(page)).text()).toContain(PHONE);
  expect(await reply('what?', '+12025550119')).toContain('not a command');
  // Whoever reads the log gets no link from it.
  const logged = JSON.stringify(await toolsFor(broker).log());
  expect([logged.includes('Unsubscribe: http'), /\/my\/\w/.test(logged)]).toEqual([true, false]);
  // The link was the tenth reply in this minute. The next text is obeyed all the same.
  await smsc.text(PHONE, 'UNSUB');
  await sent();
  expect([smsc.texts.length, (await broker.api.call('offers.get', { number: 101 })).choiceCount]).toEqual([3, 0]);
});

test('the example runs as the manual says', async () => {
  const { stdout } = await promisify(execFile)(process.execPath, [`${EXAMPLE}/run.js`]);
  expect(
    stdout
      .match(/^(?:SMS|Mail) to .*ACME is.*/gm)
      .map((line) => line.replace(/ +/g, ' '))
      .sort(),
  ).toEqual([
    'Mail to customer-17@example.com ACME is down 5.4% at 94.60.',
    'SMS to +12025550118 ACME is down 5.4% at 94.60.',
  ]);
});
