// One event to every recipient of an offer, by SMS, each with a delivery receipt. npm run bench -- fanout [COUNT] [no-receipts]
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { cpuSeconds, inScratchFolder, peakMiB, startTocsin } from './support/tocsin.js';

const count = Number(process.argv[2] ?? 100_000);
const receipts = process.argv[3] !== 'no-receipts';
const ROWS_IN_A_FILE = 100_000;

const smsc = fork('bench/support/smsc.js', { execArgv: [] });
const [port] = await once(smsc, 'message');
const received = async () => (smsc.send('count'), (await once(smsc, 'message'))[0]);

/** Made up, on the fictional exchange 555. Nothing leaves this computer. */
const numberOf = (n) => `+1${200 + Math.floor(n / 10_000)}555${String(n % 10_000).padStart(4, '0')}`;

async function setUp({ call }) {
  const text = '{{ key }} has moved {{ event.updown }}% to {{ event.last_price }}. You asked for {{ param.percent }}%.';
  await call('PUT', '/api/templates/stock', { wordings: { default: { text } } });
  await call('PUT', '/api/offers/101', {
    ...{ title: 'Stock alert', text: '[by stock_name] quotes', oncePer: 'day', template: 'stock' },
    parameters: [{ name: 'stock' }, { name: 'percent', type: 'number', default: 5 }],
    when: 'key = param.stock AND abs(updown) >= param.percent',
  });
  for (let first = 0; first < count; first += ROWS_IN_A_FILE) {
    const row = (_, index, n = first + index) => `customer-${n},${numberOf(n)},101 ACME ${1 + (n % 9)}\n`;
    const rows = Array.from({ length: Math.min(ROWS_IN_A_FILE, count - first) }, row);
    await call('POST', '/api/recipients', `id,sms,offers\n${rows.join('')}`);
  }
}

async function pending({ call }) {
  const gauges = (await call('GET', '/api/metrics')).filter(({ name }) => /^tocsin_outbox_(waiting|jobs)$/.test(name));
  return gauges.flatMap(({ samples }) => samples).reduce((sum, { value }) => sum + value, 0);
}

await inScratchFolder(async (folder) => {
  const settings = { from: 'Tocsin', receipts, 'smpp.host': '127.0.0.1', 'smpp.port': port, 'smpp.systemId': 'bench' };
  const tags = Object.entries(settings).map(([name, value]) => `<setting name="${name}" value="${value}"/>`);
  writeFileSync(`${folder}/tocsin.xml`, `<tocsin><service id="channel.sms">${tags.join('')}</service></tocsin>`);
  const start = () => startTocsin(`${folder}/data`, ['--config', `${folder}/tocsin.xml`]);

  // A broker of its own for the import, so that the peak below is the fan-out's.
  let broker = await start();
  const importBegan = Date.now();
  await setUp(broker);
  const imported = { importSeconds: (Date.now() - importBegan) / 1000, importPeakMiB: Math.round(peakMiB(broker.pid)) };
  await broker.stop();

  broker = await start();
  const peakBeforeMiB = Math.round(peakMiB(broker.pid));
  const [began, cpuBefore] = [Date.now(), cpuSeconds(broker.pid)];
  await broker.call('POST', '/events/quotes', { stock_name: 'ACME', updown: -9.5, last_price: 90.5 });
  const acknowledgedMs = Date.now() - began;
  for (let quiet = 0, before = 0; (await pending(broker)) && quiet < 300; await sleep(100)) {
    const { texts } = await received();
    [quiet, before] = [texts === before ? quiet + 1 : 0, texts];
  }
  const loggedSeconds = (Date.now() - began) / 1000;
  const { texts, numbers, first, last } = await received();
  console.table({
    cpuMicrosecondsEach: Math.round(((cpuSeconds(broker.pid) - cpuBefore) * 1e6) / count),
    ...{
      recipients: count,
      ...imported,
      readyMs: Math.round(broker.readyMs),
      acknowledgedMs,
      firstTextMs: first - began,
    },
    ...{
      lastTextSeconds: (last - began) / 1000,
      loggedSeconds,
      textsASecond: Math.round((texts * 1000) / (last - began)),
    },
    ...{ peakBeforeMiB, peakMiB: Math.round(peakMiB(broker.pid)), missing: count - numbers, repeats: texts - numbers },
  });
  await broker.stop();
  if (numbers !== count || texts !== count) process.exitCode = 1;
});
smsc.disconnect();
