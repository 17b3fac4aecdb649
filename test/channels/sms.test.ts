import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import smpp from 'smpp';
import { expect, test } from 'vitest';
import { INCOMING_TOPIC, RECEIPT_TOPIC } from '../../sdk/internal.ts';
import { decodeText, splitText } from '../../meta-services/channels/sms/text.ts';
import { phoneReader } from '../../sdk/node/internal.ts';
import { certificate } from '../support/certificate.ts';
import { startKannel } from '../support/kannel.ts';
import { startService } from '../support/service.ts';
import { startSmsc } from '../support/smsc.ts';

const to = '+12025550117';
const GSM = 'ACME @ £5 {up} [5%] ~ €1 \\ ^ | é ñ Ü';
const KOREAN = '삼성전자 5% 상승 😀';
const submits = (smsc) => smsc.pdus.filter(({ command }) => command === 'submit_sm');
const commands = (smsc, name) => smsc.pdus.filter(({ command }) => command === name).length;

async function start(options = {}, { smpp: own = {}, ...settings } = {}) {
  const smsc = await startSmsc(options);
  const all = { ...smsc.settings, ...settings, smpp: { ...smsc.settings.smpp, ...own } };
  return { smsc, ...(await startService('channel.sms', all)) };
}

test('every part fits, can be read by itself, and the parts make the text', () => {
  const texts = (units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 500, size: 'max' });
  fc.assert(
    fc.property(fc.oneof(texts('a@€{\\\né'), texts('a€삼😀')), fc.integer({ min: 1, max: 8 }), (text, most) => {
      const { parts, unicode, cut, text: sent } = splitText(text, most);
      const read = parts.map((part) => decodeText(part, unicode ? 8 : 0));
      expect(parts.length).toBeLessThanOrEqual(most);
      for (const { length } of parts)
        expect(length).toBeLessThanOrEqual(parts.length > 1 ? (unicode ? 134 : 153) : unicode ? 140 : 160);
      expect(read.every((part) => part.isWellFormed())).toBe(true);
      expect(read.join('')).toBe(sent);
      expect(sent).toBe(cut ? `${text.slice(0, sent.length - 3)}...` : text);
    }),
  );
  expect(
    ['a'.repeat(160), 'a'.repeat(161), '€'.repeat(80), '€'.repeat(81), '삼'.repeat(70), '삼'.repeat(71)].map(
      (text) => splitText(text, 6).parts.length,
    ),
  ).toEqual([1, 2, 1, 2, 1, 2]);
  expect(splitText('@€e\u0301', 1).parts[0].toString('hex')).toBe('001b6505');
});

test('texts arrive whole in either alphabet, each with its receipt', async () => {
  const { smsc, send, dataOn, counters, broker } = await start();
  const texts = [GSM, KOREAN, GSM.repeat(9), KOREAN.repeat(12)];
  const answers = [];
  for (const [id, text] of texts.entries()) answers.push(await send({ id: `m${id}`, to, text }));
  expect(smsc.texts).toEqual(texts.map((text) => ({ from: '4770', to, text })));
  expect(smsc.pdus[0]).toMatchObject({ command: 'bind_transceiver', system_id: 'tocsin', interface_version: 0x34 });
  expect(submits(smsc).map((pdu) => pdu.data_coding)).toEqual([0, 8, 0, 0, 0, 8, 8, 8]);
  expect(answers[2].text).toBe('Accepted as a005, in 3 parts');
  await expect
    .poll(() => dataOn(RECEIPT_TOPIC))
    .toEqual(answers.map(({ reference }) => ({ channel: 'sms', reference, delivered: true, text: 'DELIVRD' })));

  await send({ id: 'm2', to, text: texts[2] });
  expect(submits(smsc).at(-1).short_message.udh).toEqual(submits(smsc)[4].short_message.udh);
  smsc.state = 'UNDELIV';
  const { reference } = await send({ to, text: 'x'.repeat(5000) });
  expect(smsc.texts.at(-1).text).toBe(`${'x'.repeat(6 * 153 - 3)}...`);
  await expect.poll(() => dataOn(RECEIPT_TOPIC).at(-1)).toMatchObject({ reference, delivered: false });
  expect(await counters()).toMatchObject({ cut_texts: 1, lost_links: 0 });
  await broker.stop();
  await expect.poll(() => commands(smsc, 'unbind')).toBe(1);
});

test('incoming texts are joined, read and published', async () => {
  const { smsc, dataOn, counters, clock } = await start(
    { state: null },
    { country: 'GB', smpp: { receiptIds: 'decimal' } },
  );
  const source_addr = to.slice(1);
  const part = (header, text) =>
    smsc.deliver({
      source_addr,
      esm_class: 0x40,
      data_coding: 0,
      short_message: Buffer.concat([Buffer.from(header), Buffer.from(text)]),
    });
  expect(await smsc.text(to, 'SUB 101 ACME')).toBe(0);
  await smsc.text(to, KOREAN);
  await part([5, 0, 3, 7, 2, 2], 'e5');
  await part([6, 8, 4, 1, 7, 2, 1], 'other ');
  await part([5, 0, 3, 7, 2, 1], 'costs \x1b');
  await part([6, 8, 4, 1, 7, 2, 2], 'series');
  for (const [index, short_message] of ['by ', 'parameters'].entries())
    await smsc.deliver({
      source_addr,
      short_message,
      sar_msg_ref_num: 9,
      sar_total_segments: 2,
      sar_segment_seqnum: index + 1,
    });
  await smsc.deliver({ source_addr, data_coding: 3, message_payload: Buffer.from('façade', 'latin1') }, 'data_sm');
  await smsc.deliver({ source_addr: '07700900123', source_addr_ton: 2, short_message: 'STOP' });
  await smsc.deliver({ source_addr, data_coding: 4, short_message: Buffer.of(1, 2) });
  expect(dataOn(INCOMING_TOPIC)).toEqual([
    ...['SUB 101 ACME', KOREAN, 'costs €5', 'other series', 'by parameters', 'façade'].map((text) => ({
      channel: 'sms',
      from: to,
      to: '4770',
      text,
    })),
    { channel: 'sms', from: '+447700900123', to: '4770', text: 'STOP' },
  ]);

  const receipt = (text, more = {}) =>
    smsc.deliver({ source_addr, esm_class: 4, short_message: Buffer.from(text), ...more });
  await receipt('id:0000040961 stat:ENROUTE err:000 text:');
  await receipt('id:0000040961 stat:ACKED err:000 text:');
  await receipt('id:0000040961 stat:EXPIRED err:027 Text:stat:DELIVRD');
  await receipt('', { receipted_message_id: 'A001', message_state: 2 });
  await receipt('nonsense');
  expect(dataOn(RECEIPT_TOPIC)).toMatchObject([
    { reference: '40961', delivered: false, text: 'EXPIRED, error 027' },
    { reference: '40961', delivered: true },
  ]);

  await part([5, 0, 3, 8, 2, 1], 'UN');
  clock.jump(3_600_000);
  await part([5, 0, 3, 8, 2, 2], 'STOP');
  expect(dataOn(INCOMING_TOPIC)).toHaveLength(7);
  expect(await counters()).toMatchObject({ unreadable_texts: 2, incomplete_texts: 1 });
});

test('a refusal says whether to try again, and a throttled part waits its turn', async () => {
  const { smsc, send, clock, counters } = await start();
  smsc.answer = (pdu) => (pdu.command === 'submit_sm' ? smpp.ESME_RINVDSTADR : 0);
  await expect(send({ to })).rejects.toMatchObject({
    retry: false,
    message: expect.stringContaining('no such number (ESME_RINVDSTADR)'),
  });
  smsc.answer = () => smpp.ESME_RSYSERR;
  await expect(send({ to })).rejects.toMatchObject({ retry: true });

  smsc.answer = () => (submits(smsc).length === 4 ? smpp.ESME_RTHROTTLED : 0);
  const sent = send({ to, text: 'x'.repeat(400) });
  await expect.poll(counters).toMatchObject({ throttled: 1 });
  const controller = new AbortController();
  const waiting = send({ to }, controller.signal);
  controller.abort();
  await expect(waiting).rejects.toThrow('given up');
  expect(submits(smsc)).toHaveLength(4);
  clock.advance(1000);
  await sent;
  expect(
    submits(smsc)
      .slice(2)
      .map((pdu) => pdu.short_message.udh[0][4]),
  ).toEqual([1, 2, 2, 3]);
});

test('it keeps to its window, tests a quiet link, and binds anew', async () => {
  const { smsc, send, clock, logs, dataOn } = await start({ state: null }, { smpp: { window: 20 } });
  await Promise.all(Array.from({ length: 2000 }, (_, n) => send({ to, text: `text ${n}` })));
  expect(new Set(smsc.texts.map(({ text }) => text)).size).toBe(2000);
  clock.advance(30_000);
  await expect.poll(() => commands(smsc, 'enquire_link')).toBe(1);
  await new Promise((done) => [...smsc.bound][0].enquire_link(done));

  smsc.answer = () => 'silence';
  const unanswered = Promise.allSettled(Array.from({ length: 25 }, () => send({ to })));
  await expect.poll(() => submits(smsc).length).toBe(2020);
  await new Promise((done) => [...smsc.bound][0].enquire_link(done));
  expect(submits(smsc)).toHaveLength(2020);
  smsc.answer = () => 0;
  clock.advance(10_000);
  expect((await unanswered).map(({ reason }) => reason?.retry)).toEqual([...Array(20).fill(true), ...Array(5)]);
  expect(logs).toEqual([expect.stringContaining('no answer in 10s'), expect.stringContaining('works again')]);

  await smsc.down();
  await expect.poll(() => logs.length).toBe(3);
  await expect(send({ to })).rejects.toMatchObject({ retry: true, message: expect.stringContaining('ECONNREFUSED') });
  await smsc.up();
  clock.advance(2000);
  await smsc.text(to, 'HELP');
  expect(dataOn(INCOMING_TOPIC)).toHaveLength(1);

  [...smsc.bound][0].socket.write('HTTP/1.1 400 Bad Request\r\n\r\n');
  // The reply to HELP may bind anew at once, so this need not be the last line.
  await expect.poll(() => logs.join('\n')).toContain('not SMPP');
});

test('a wrong password is named, and is not tried again at once', async () => {
  const { smsc, send } = await start({}, { smpp: { password: 'wrong' } });
  await expect(send({ to })).rejects.toThrow('the password is wrong');
  await expect(send({ to })).rejects.toMatchObject({ retry: true, after: 30_000 });
  expect(smsc.pdus).toHaveLength(1);
  await expect(startService('channel.sms', {})).rejects.toThrow('Set its smpp.host and smpp.systemId.');
});

test('it sends over TLS, and spells numbers one way', async (context) => {
  const { cert, key } = await certificate(context);
  const tls = { cert: readFileSync(cert), key: readFileSync(key) };
  const { smsc, send, channel } = await start({ tls }, { from: 'Tocsin', smpp: { tls: true, ca: cert } });
  await send({ to });
  expect(submits(smsc)).toMatchObject([{ source_addr: 'Tocsin', source_addr_ton: 5, destination_addr: to.slice(1) }]);
  await expect((await start({ tls }, { smpp: { tls: true } })).send({ to })).rejects.toThrow('self-signed');

  for (const written of [
    '+1 (202) 555-0117',
    'tel:+1-202-555-0117',
    '0012025550117',
    '\u202a+1 202 555 0117\u202c',
    to,
  ])
    expect(channel.address(written)).toBe(to);
  expect(() => channel.address('202 555 0117')).toThrow('has no country code');
  expect(() => channel.address('+1 202 555 01')).toThrow('wrong number of digits');
  expect(() => channel.address('on-call')).toThrow('not a phone number');
});

test('texts, receipts and commands go through a real Kannel', async (context) => {
  const smsc = await startSmsc();
  const { settings, log } = await startKannel(context, smsc);
  const { send, dataOn, counters, api } = await startService('channel.sms', settings);
  const texts = [`${GSM} a+b&c=%d`, KOREAN, 'long text '.repeat(40).trim(), '삼성전자 '.repeat(30).trim()];
  const references = [];
  for (const [id, text] of texts.entries()) references.push((await send({ id: `match/${id}`, to, text })).reference);
  await expect.poll(() => smsc.texts.map(({ text }) => text).sort()).toEqual(texts.toSorted());
  expect(smsc.texts[0]).toMatchObject({ from: '4770', to });
  await expect
    .poll(() =>
      dataOn(RECEIPT_TOPIC)
        .filter(({ delivered }) => delivered)
        .map(({ reference }) => reference)
        .sort(),
    )
    .toEqual(references.sort());
  smsc.state = 'UNDELIV';
  await send({ id: 'lost', to });
  await expect.poll(() => dataOn(RECEIPT_TOPIC).at(-1)).toMatchObject({ reference: 'lost', delivered: false });
  smsc.state = 'EXPIRED';
  await send({ id: 'late', to });
  await expect.poll(() => dataOn(RECEIPT_TOPIC).at(-1)).toMatchObject({ reference: 'late', text: 'Expired' });

  const incoming = ['SUB 101 ACME é+€', KOREAN];
  for (const text of incoming) await smsc.text(to, text);
  await expect
    .poll(() =>
      dataOn(INCOMING_TOPIC)
        .map(({ text }) => text)
        .sort(),
    )
    .toEqual(incoming);
  expect(dataOn(INCOMING_TOPIC)[0]).toMatchObject({ channel: 'sms', from: to });
  const { kannel } = settings;
  expect((await fetch(`http://127.0.0.1:${kannel.callbackPort}/incoming?key=wrong&from=1&text=STOP`)).status).toBe(403);
  expect(await counters()).toMatchObject({ wrong_keys: 1, unreadable_texts: 0 });
  // The broker answers each, and Kannel itself must not.
  await expect.poll(() => smsc.texts.length).toBe(8);
  expect(smsc.texts.filter(({ text }) => /empty reply|could not fetch/i.test(text))).toEqual([]);

  const stranger = await startService('channel.sms', { ...settings, kannel: { url: kannel.url, username: 'tocsin' } });
  await expect(stranger.send({ to })).rejects.toMatchObject({
    retry: true,
    message: expect.stringContaining('Authorization failed'),
  });
  await expect(startService('channel.sms', settings)).rejects.toThrow('kannel.callbackPort');
  const nameless = await startService('channel.sms', { via: 'kannel', kannel: { ...kannel, callbackKey: undefined } });
  await expect(nameless.send({ to })).rejects.toMatchObject({ retry: true, message: expect.stringMatching(/Sender/) });

  await api.call('services.stop', { id: 'channel.sms', force: true });
  await smsc.text(to, 'STOP');
  await expect.poll(log).toMatch(/Couldn't fetch <[^>]*STOP/);
  const restarted = await startService('channel.sms', settings);
  await expect.poll(() => restarted.dataOn(INCOMING_TOPIC)).toMatchObject([{ from: to, text: 'STOP' }]);
});

test('a number that has its country code and no + is not given a second one', async () => {
  for (const [country, written, number] of [
    ['DE', '4915112345678', '+4915112345678'],
    ['DE', '49 171 1234567', '+491711234567'],
    ['DE', '49301234567', '+49301234567'],
    ['AT', '436641234567', '+436641234567'],
    ['DE', '0151 12345678', '+4915112345678'],
    ['DE', '15112345678', '+4915112345678'],
    ['DE', '0491 1234567', '+494911234567'],
    ['IT', '393 123 4567', '+393931234567'],
    ['IT', '393931234567', '+393931234567'],
    ['BR', '55 99123 4567', '+5555991234567'],
    ['IN', '9123456789', '+919123456789'],
    ['US', '659 234 5678', '+16592345678'],
    ['US', '12025550117', to],
  ])
    expect((await phoneReader(country))(written).number, written).toBe(number);
  const read = await phoneReader('DE');
  expect(() => read('436641234567')).toThrow('could be +436641234567');

  const { smsc, dataOn } = await start({}, { country: 'DE' });
  for (const [source_addr, source_addr_ton] of [
    ['4915112345678', 0],
    ['436641234567', 0],
    ['17012345678', 2],
  ])
    await smsc.deliver({ source_addr, source_addr_ton, short_message: 'STOP' });
  expect(dataOn(INCOMING_TOPIC).map(({ from }) => from)).toEqual(['+4915112345678', '+436641234567', '+4917012345678']);
});
