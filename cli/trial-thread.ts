/** The detecting half of a backtest. cli/threaded-trial.ts is the other, and says what passes between them. */
import { parentPort, workerData } from 'node:worker_threads';
import { Unpacker, type Parcel } from '../formats/files/parcel.ts';
import type { Order } from './threaded-trial.ts';
import { Trial, type Plan } from './trial.ts';

const port = parentPort!;
const trial = await Trial.open(workerData as Plan);
const unpacker = new Unpacker();

function take(parcel: Parcel): boolean {
  const { backtest } = trial;
  for (unpacker.open(parcel); trial.hold() && unpacker.hasMore;) {
    const count = unpacker.number() | 0;
    if (count === 0) backtest.skip(unpacker.number());
    else {
      const wanting = new Array<number>(count);
      for (let i = 0; i < count; i++) wanting[i] = unpacker.number() | 0;
      backtest.feed(unpacker.event(), wanting);
    }
  }
  return trial.hold();
}

port.on('message', (order: Order) => {
  if ('until' in order) void trial.finish(order.until).then((result) => port.postMessage(result));
  else port.postMessage(take(order));
});
