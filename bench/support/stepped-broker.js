// A broker whose clock and events come from its parent, so that two runs can be given just the same.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { ADMIN, builtIn, startBroker } from '#dist/broker.js';
import { ManualClock } from '#dist/sdk-internal.js';

const [dataDir, start] = process.argv.slice(2);

/** It starts at the time that the last run had reached, so that no downtime sets the runs apart. */
function timeReached() {
  const file = join(dataDir, 'tocsin.db');
  if (!existsSync(file)) return Number(start);
  const database = new DatabaseSync(file);
  const query = "SELECT max(0 + value) AS time FROM documents WHERE collection = 'journal' AND key <> '\"from\"'";
  const { time } = database.prepare(query).get();
  database.close();
  return time;
}

const isInner = ({ manifest }) => !['protocol', 'collector'].includes(manifest.kind);
const loaders = [{ id: 'inner', load: async () => (await builtIn.load()).filter(isInner) }];
const clock = new ManualClock(timeReached());
const broker = await startBroker({ dataDir, clock, loaders, log: ({ message }) => process.send({ message }) });
const api = broker.api.as(ADMIN);

process.on('disconnect', () => process.exit(1));
process.on('message', async ({ id, time, name, input }) => {
  if (name === 'stop') return broker.stop().then(() => process.exit(0));
  if (time) clock.advance(time - clock.now());
  const answer = await api.call(name, input).then(
    (result) => ({ result }),
    ({ message }) => ({ error: message }),
  );
  process.send({ id, ...answer });
});
process.send({ id: 'ready' });
