import { InputError, quote, type Delivery, type TocsinEvent } from '../../../sdk/internal.ts';
import type { EventQueue } from './queue.ts';

/** The name of the queue whose dead letters this one holds. */
export function originOf({ options: { name } }: EventQueue): string {
  const [, origin] = /^DLQ\/(.+)$/s.exec(name) ?? [];
  if (!origin) throw new InputError(`${quote(name)} holds no dead letters. Those queues' names begin with DLQ/.`);
  return origin;
}

/** Moves the dead letters that wait now back to their queue, and gives how many. Each moves in one transaction. */
export async function resendDeadLetters(
  dead: EventQueue,
  putBack: (event: TocsinEvent, note: Delivery['note']) => void,
): Promise<number> {
  const wanted = dead.size;
  let [moved, refusal] = [0, undefined as Error | undefined];
  function deliver(delivery: Delivery): void {
    const headers = Object.entries(delivery.event.headers).filter(([name]) => !name.startsWith('dead-letter-'));
    try {
      putBack(delivery.event.with({ headers: Object.fromEntries(headers) }), delivery.note);
      delivery.acknowledge();
      moved++;
    } catch (error) {
      refusal = error as Error;
    }
  }
  const consumption = dead.consume({ isReady: () => moved < wanted && !refusal, deliver });
  for (let before = -1; moved > before && moved < wanted;) {
    before = moved;
    await dead.settled();
    consumption.wake();
  }
  consumption.dispose();
  if (refusal) throw refusal;
  return moved;
}
