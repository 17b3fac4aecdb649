// Drives a page and records its long tasks. Playwright's locators run inside the page, where they would be counted as its
// own tasks, so this asks only where an element is, and then uses the real mouse.
import { setTimeout as sleep } from 'node:timers/promises';

const PATIENCE = 30_000;

/** The middle of the first element that fits a CSS selector and has `text` in it, once there is one. */
export async function find(page, selector, text = '') {
  for (const began = performance.now(); performance.now() - began < PATIENCE; await sleep(100)) {
    const box = await page.evaluate(
      ([selector, text]) =>
        [...globalThis.document.querySelectorAll(selector)]
          .find(({ textContent }) => textContent.includes(text))
          ?.getBoundingClientRect()
          .toJSON(),
      [selector, text],
    );
    if (box) return [box.x + box.width / 2, box.y + box.height / 2];
  }
  throw new Error(`The page shows no ${selector} ${text}.`);
}

export const click = async (page, selector, text) => page.mouse.click(...(await find(page, selector, text)));

export async function fill(page, selector, text) {
  await click(page, selector);
  await page.keyboard.press('ControlOrMeta+a');
  await page.keyboard.insertText(text);
}

export function recordTasks(page) {
  return page.addInitScript(() => {
    const seen = (globalThis.seen = []);
    for (const type of ['longtask', 'long-animation-frame'])
      new PerformanceObserver((list) => seen.push(...list.getEntries())).observe({ type });
  });
}

/** The tasks over 50 ms since the last call, each with what it `ran`, as far as the frame around it tells. */
export function takeTasks(page) {
  return page.evaluate(() => {
    const entries = globalThis.seen.splice(0);
    const frames = entries.filter(({ entryType }) => entryType !== 'longtask');
    const drawing = ({ startTime, duration, styleAndLayoutStart }) =>
      styleAndLayoutStart
        ? { startTime: styleAndLayoutStart, duration: startTime + duration - styleAndLayoutStart }
        : [];
    const parts = [...frames.flatMap(({ scripts }) => scripts), ...frames.flatMap(drawing)];
    function nameOf({ invoker, sourceURL, forcedStyleAndLayoutDuration: forced }) {
      if (!invoker) return 'style and layout';
      const file = sourceURL.split('/').at(-1);
      return `${invoker === sourceURL ? 'loading' : invoker} ${file}${forced >= 1 ? ` (forced layout ${Math.round(forced)})` : ''}`;
    }
    return entries
      .filter(({ entryType }) => entryType === 'longtask')
      .map(({ startTime, duration }) => {
        const ran = parts.flatMap((part) => {
          const ms =
            Math.min(part.startTime + part.duration, startTime + duration) - Math.max(part.startTime, startTime);
          return ms >= 5 ? `${nameOf(part)} ${Math.round(ms)}` : [];
        });
        return {
          duration,
          ran: ran.join('; ') || 'nothing that the browser names, such as painting or garbage collection',
        };
      });
  });
}
