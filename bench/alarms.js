// The list of alarms under load: npm run bench -- alarms [--alarms N] [--changes PER_SECOND] [--seconds N]
// Made-up machines overheat, and some cool and overheat again, while Chromium rests on the list, scrolls it and jumps about in it.
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { go, launchBrowser, openConsole } from './support/console-tour.js';
import { find, takeTasks } from './support/page-tasks.js';
import { inScratchFolder, median, request, startTocsin } from './support/tocsin.js';

const { values: flags } = parseArgs({
  options: {
    alarms: { type: 'string', default: '10000' },
    changes: { type: 'string', default: '100' },
    seconds: { type: 'string', default: '15' },
  },
});
const [count, changes, stay] = [flags.alarms, flags.changes, 1000 * flags.seconds].map(Number);
const SEVERITIES = ['critical', 'major', 'minor', 'info'];
const [BATCH, TICK, CALLS] = [500, 200, 50];
const LIST = '.alarm-list';

const overheat = (severity) => `<subscription by="machine">
  <state when="value > 90"><event topic="plant/temp" when="kind = '${severity}'"/></state>
  <notify severity="${severity}" title="{{ key }} is at {{ event.value }}"/>
</subscription>`;

const reading = (n, value) => JSON.stringify({ machine: `m${n}`, kind: SEVERITIES[n % SEVERITIES.length], value });

async function publish({ ports, token }, lines) {
  const response = await request(`http://127.0.0.1:${ports.http}/events/plant/temp`, {
    method: 'POST',
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/x-ndjson' },
    body: lines.join('\n'),
  });
  const answer = await response.text();
  if (!response.ok) throw new Error(answer);
}

/** Each change ends an alarm and raises it again, which moves it to the top of its severity. */
async function keepChanging(broker, load) {
  for (
    let due = performance.now(), next = 0;
    changes && !load.done;
    await sleep(Math.max(0, (due += TICK) - performance.now()))
  ) {
    const machines = Array.from({ length: Math.ceil((changes * TICK) / 1000) }, () => next++ % count);
    await publish(
      broker,
      machines.flatMap((n) => [reading(n, 60), reading(n, 95)]),
    );
  }
}

async function timeCalls(broker, query) {
  const times = [];
  for (let call = 0; call < CALLS; call++) {
    const began = performance.now();
    await broker.call('GET', `/api/alarms?${query}`);
    times.push(performance.now() - began);
  }
  return { medianMs: Number(median(times).toFixed(1)), longestMs: Number(Math.max(...times).toFixed(1)) };
}

const jump = (page, share) =>
  page.evaluate(
    ([selector, share]) => {
      const list = globalThis.document.querySelector(selector);
      list.scrollTo(0, share * list.scrollHeight);
    },
    [LIST, share],
  );

/** One step of each way to use the list. */
const STEPS = {
  resting: () => sleep(TICK),
  scrolling: (page) => page.mouse.wheel(0, 120).then(() => sleep(16)),
  jumping: (page, step) => jump(page, (step * 0.37) % 1).then(() => sleep(500)),
};

const sampleRows = (page) =>
  page.evaluate((selector) => {
    const list = globalThis.document.querySelector(selector);
    return [list.querySelectorAll('li').length, list.querySelectorAll('li[aria-busy="true"]').length];
  }, LIST);

async function useList(page) {
  const table = {};
  async function note(name, more) {
    const tasks = (await takeTasks(page)).sort((a, b) => b.duration - a.duration);
    table[name] = { longestTaskMs: tasks[0]?.duration ?? 'under 50', longTasks: tasks.length, ...more };
    if (tasks.length) console.log(`The longest task while ${name}: ${tasks[0].ran}`);
  }
  await go(page, 'alarms');
  await find(page, `${LIST} a`);
  await page.mouse.move(...(await find(page, LIST)));
  await note('opening');
  for (const [name, take] of Object.entries(STEPS)) {
    let [mostRows, drawn, blank] = [0, 0, 0];
    for (let step = 1, began = performance.now(); performance.now() - began < stay; step++) {
      await take(page, step);
      const [rows, loading] = await sampleRows(page);
      [mostRows, drawn, blank] = [Math.max(mostRows, rows), drawn + rows, blank + loading];
    }
    await note(name, { mostRows, percentStillLoading: Math.round((100 * blank) / drawn) });
  }
  return table;
}

await inScratchFolder(async (folder) => {
  const browser = await launchBrowser();
  const broker = await startTocsin(folder);
  const load = { done: false };
  try {
    for (const severity of SEVERITIES) await broker.call('PUT', `/api/subscriptions/${severity}`, overheat(severity));
    for (let from = 0; from < count; from += BATCH)
      await publish(
        broker,
        Array.from({ length: Math.min(BATCH, count - from) }, (_line, n) => reading(from + n, 95)),
      );
    const { total } = await broker.call('GET', '/api/alarms?state=active&limit=0');
    if (total < count) throw new Error(`Only ${total} of ${count} alarms are active.`);

    const changing = keepChanging(broker, load);
    const list = await useList(await openConsole(browser, broker));
    console.log(`${total} active alarms, of which ${changes} a second end and are raised again.`);
    console.table(list);
    console.log(`alarms.list over HTTP, ${CALLS} times each.`);
    console.table({
      'the first rows': await timeCalls(broker, 'limit=60'),
      'the last rows': await timeCalls(broker, `limit=60&offset=${Math.max(0, count - 60)}`),
      'a search': await timeCalls(broker, 'limit=60&search=m1'),
      'the counts alone': await timeCalls(broker, 'limit=0'),
    });
    load.done = true;
    await changing;
  } finally {
    load.done = true;
    await browser.close();
    await broker.stop();
  }
});
