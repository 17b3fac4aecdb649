/** Every fenced block of the manual is run from its page: here, or by another test, or else it is listed with a reason. */
import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import commands from './commands.ts';
import cookbook from './cookbook.ts';
import formats from './formats.ts';
import { BLOCKS, block, blocksOf } from './pages.ts';
import programs from './programs.ts';
import protocols from './protocols.ts';
import settings from './settings.ts';

const EXAMPLES = { commands, cookbook, formats, programs, protocols, settings };

/** A test file, words that show that it still runs them, and the blocks. */
const ELSEWHERE = [
  ['test/actions/actions.test.ts', "block('actions'", block('actions', '<publish')],
  ['test/cli/diff.test.ts', "block('tests'", block('tests', 'tocsin diff')],
  ['e2e/tour.spec.ts', "blocksOf('tour')", ...blocksOf('tour').slice(1)],
  ['test/inputs/rig.ts', "block('inputs'", ...blocksOf('inputs')],
  ['e2e/install.spec.ts', 'docs/reference/sdk.md', block('sdk', 'startBroker')],
  ['test/broker/plugins.test.ts', 'docs/reference/plug-ins.md', block('plug-ins', 'defineService')],
  ['test/cli/backup.test.ts', "shown('admin', 'restore')", block('admin', 'tocsin backup')],
  ['test/cluster/upkeep.test.ts', "['restore', file, '--cluster'", block('cluster', 'tocsin backup')],
  ['test/cluster/once.test.ts', 'examples/cluster/run.js', block('admin', 'node examples/cluster/run.js')],
  ['test/native/messages.test.ts', 'docs/reference/protocols.md', block('protocols', '"welcome"')],
  ['test/notifications/stock-alert.test.ts', '/run.js', block('analyst', 'node examples/stock-alert/run.js')],
  ['test/sigma/rules.test.ts', "block('sigma'", block('sigma', 'placeholders:')],
  ['test/stomp/activemq.test.ts', 'docs/reference/protocols.md', block('protocols', 'half:2.5')],
  ['test/support/kannel.ts', "block('notifications'", block('notifications', 'sendsms-user')],
];

const NOT_RUN = [
  ['It starts these very tests', block('README', 'npm test')],
  ['It takes the usual ports and data folder; the tests start what it builds on others', block('tour', 'npm start')],
  ['It installs for the whole computer; e2e/install.spec.ts installs into a folder', block('admin', 'npm pack')],
  ['It needs root and a running systemd', block('admin', 'useradd')],
  ['It is a diagram', block('architecture', 'interact'), block('cluster', 'one short entry')],
];

for (const [job, examples] of Object.entries(EXAMPLES)) {
  describe(job, () => {
    for (const { title, blocks, run } of examples)
      test(title, (context) =>
        run(
          blocks.map(({ body }) => body),
          context,
        ),
      );
  });
}

test('no block is left out', () => {
  const covered = new Set([
    ...Object.values(EXAMPLES).flatMap((examples) => examples.flatMap(({ blocks }) => blocks)),
    ...ELSEWHERE.flatMap(([, , ...blocks]) => blocks),
    ...NOT_RUN.flatMap(([, ...blocks]) => blocks),
  ]);
  expect(BLOCKS.filter((each) => !covered.has(each)).map(({ place }) => place)).toEqual([]);
  expect(ELSEWHERE.filter(([file, words]) => !readFileSync(file, 'utf8').includes(words))).toEqual([]);
});
