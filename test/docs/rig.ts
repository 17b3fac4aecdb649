/** A reader's terminal, with a broker to talk to. */
import { resolve } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { PORTS } from '../../cli/flags.ts';
import { FREE_PORTS, folderWith } from '../cli/tocsin.ts';
import { nativeBroker } from '../native/client.ts';
import { findProgram, needs } from '../support/needs.ts';
import { startScript } from './script.ts';

/** `run` is given the text of each block, and the test's context. */
export const example = (title, blocks, run) => ({ title, blocks, run });

/** Puts the test's own address or path in place of the page's. It fails if the page has changed, so no test reaches what it does not own. */
export function replacing(text, replacements) {
  for (const [shown, own] of Object.entries(replacements)) {
    expect(text).toContain(shown);
    text = text.replaceAll(shown, own);
  }
  return text;
}

export const linesOf = (text) => text.trimEnd().split('\n');

export function needsPrograms(context, ...names) {
  for (const name of names) needs(context, findProgram(name), name);
}

const TOCSIN = `tocsin() {
  if [ "$1" = serve ]; then set -- "$@" ${FREE_PORTS.join(' ')}; fi
  "$NODE" "$CLI" "$@"
}\n`;

/** A shell in a new folder that holds these files. */
export function terminal(files = {}, variables = {}) {
  const cwd = folderWith(files);
  const env = { NODE: process.execPath, CLI: resolve('dist/cli.cjs'), TOCSIN_DATA: `${cwd}/data`, ...variables };
  function start(lines) {
    const script = startScript(TOCSIN + lines, { cwd, env });
    onTestFinished(async () => void (await script.stop()));
    return script;
  }
  async function run(lines) {
    const result = await start(lines).ended;
    expect(result, `${lines}\n${result.stderr}`).toMatchObject({ status: 0 });
    return result;
  }
  return { cwd, start, run };
}

/** In its terminal, the usual ports stand for the free ones that it has. */
export async function brokerAndTerminal(files = {}, options = {}) {
  const running = await nativeBroker(options);
  const { broker, token, url, api } = running;
  const ports = new Map(Object.entries(PORTS).map(([name, { usual }]) => [String(usual), broker.ports[name]]));
  const here = (text) =>
    text
      .replace(/\b\d{4,5}\b/g, (number) => ports.get(number) ?? number)
      .replace(/\bmosquitto_[ps]ub\b/g, `$& -p ${broker.ports.mqtt}`);
  const { cwd, start, run } = terminal(files, { TOKEN: token, TOCSIN_TOKEN: token, TOCSIN_URL: url });
  return {
    ...running,
    cwd,
    here,
    start: (lines) => start(here(lines)),
    run: (lines) => run(here(lines)),
    events: async (topic) => (await api.call('events.list', { topic })).events,
  };
}

/** A receiver says nothing when it is ready, so this publishes until it has printed these words. */
export async function untilPrinted(script, words, publish) {
  await expect
    .poll(async () => (await publish(), script.output), { interval: 50 })
    .toMatchObject({ stdout: expect.stringContaining(words) });
}
