// Publishes numbered events until it is killed, and prints each number once the event is stored.
import { connect } from 'tocsin/client';

const [url, store, run] = process.argv.slice(2);
const client = await connect({ url, store, publishes: ['count'], retry: { longest: 100 } });
for (let v = 1; ; v++) {
  await client.publish({ topic: 'count', data: { run: Number(run), v } });
  await new Promise((done) => process.stdout.write(`${v}\n`, () => setTimeout(done, 1)));
}
