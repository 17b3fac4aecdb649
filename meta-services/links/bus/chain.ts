import {
  InputError,
  TocsinEvent,
  UnavailableError,
  messageOf,
  type BrokerContext,
  type EventInit,
} from '../../../sdk/internal.ts';

export interface Routed {
  /** Null if a handler ended the chain. */
  event: TocsinEvent | null;
  replies: Omit<EventInit, 'topic'>[];
}

export function refuseUnlessRunning({ broker }: BrokerContext, names: string[]): void {
  const missing = names.find((name) => !broker.handler(name));
  if (missing !== undefined)
    throw new UnavailableError(
      `handler.${missing} is not running, so messages stay in the queue. Load its plug-in, or start it.`,
    );
}

/** Takes one event through the handlers in turn. All of them together have `timeout` milliseconds. */
export async function route(
  context: BrokerContext,
  names: string[],
  first: TocsinEvent,
  timeout: number,
): Promise<Routed> {
  const routed: Routed = { event: first, replies: [] };
  if (!names.length) return routed;
  const controller = new AbortController();
  const handling = {
    reply: (answer: Routed['replies'][number]) => void routed.replies.push(answer),
    signal: controller.signal,
  };
  const timer = context.clock.after(timeout, () => controller.abort(new Error(`It gave no answer in ${timeout} ms.`)));
  const timedOut = new Promise<never>(
    (_resolve, reject) => (controller.signal.onabort = () => reject(controller.signal.reason as Error)),
  );
  try {
    for (const name of names) {
      refuseUnlessRunning(context, [name]);
      try {
        const handled = await Promise.race([context.broker.handler(name)!.handle(routed.event!, handling), timedOut]);
        if (handled === null) return { ...routed, event: null };
        if (handled !== undefined && !(handled instanceof TocsinEvent))
          throw new InputError('It gave something that is not an event.');
        routed.event = handled ?? routed.event;
      } catch (error) {
        throw new (error instanceof InputError ? InputError : Error)(`handler.${name}: ${messageOf(error)}`);
      }
    }
    return routed;
  } finally {
    timer.dispose();
  }
}
