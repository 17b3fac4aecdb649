// A notifier with a new tag: <log name="alarms"/> inside <notify> appends each match to alarms.jsonl.
import { createWriteStream } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { defineService, stringifyJson, z } from 'tocsin/sdk';

const MAX_UNWRITTEN_BYTES = 2 ** 24;

const tag = {
  name: 'log',
  place: 'notify',
  title: 'Log to a file',
  summary: 'Appends the match to a file, as a line of JSON',
  // A name has no slashes, so an analyst cannot write outside the folder that the admin chose.
  attributes: [{ name: 'name', type: 'name', summary: 'The file, without .jsonl', default: 'matches' }],
};

async function start(context) {
  const { folder } = context.settings;
  const dropped = context.counter('dropped', 'Matches that the disk was too slow to take');
  const files = new Map();
  await mkdir(folder, { recursive: true });

  function fileNamed(name) {
    if (!files.has(name)) {
      const file = createWriteStream(join(folder, `${name}.jsonl`), { flags: 'a' }).on('error', context.fail);
      files.set(name, file);
      context.own({ dispose: () => new Promise((done) => file.end(done)) });
    }
    return files.get(name);
  }

  function write(name, match) {
    const file = fileNamed(name);
    if (file.writableLength > MAX_UNWRITTEN_BYTES) dropped.add();
    else file.write(`${stringifyJson(match)}\n`);
  }

  const outlet = {
    notify({ match, notify, whenSafe }) {
      for (const { tag: name, settings } of notify.extras)
        if (name === tag.name) whenSafe(() => write(settings.name, match));
    },
    dispose() {},
  };
  return { open: () => outlet };
}

const settings = z.strictObject({ folder: z.string().default(process.env.TOCSIN_LOG_FOLDER ?? 'match-logs') });

export default [
  defineService({
    manifest: {
      kind: 'notifier',
      name: 'log-file',
      version: '1.0.0',
      summary: tag.summary,
      runtimes: ['node'],
      settings,
      tags: [tag],
    },
    start,
  }),
];
