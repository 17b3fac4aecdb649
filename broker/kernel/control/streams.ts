import { restoreMatches } from './past-matches.ts';
import { refuse } from '../../../engine/detection/refuse.ts';
import {
  NotFoundError,
  UnavailableError,
  disposable,
  messageOf,
  type Disposable,
  type TocsinEvent,
} from '../../../sdk/internal.ts';
import { refuseUnlessReadable } from '../interact/subscription-rights.ts';
import type { Kernel } from '../kernel.ts';
import { detailOf, readCondition } from './event-views.ts';
import type { StreamHandlers } from './handlers.ts';
import { outletsThat, showTo } from './subscription-calls.ts';

type Parts = Pick<
  Kernel,
  'adapters' | 'events' | 'identity' | 'notify' | 'openSession' | 'pipeline' | 'retained' | 'services' | 'subscriptions'
>;

const together = (...all: Disposable[]): Disposable => disposable(() => all.forEach((each) => each.dispose()));

export function streamHandlers(kernel: Parts): StreamHandlers {
  const { pipeline, subscriptions, notify, identity } = kernel;
  const { watching: engine, traffic } = pipeline;
  return {
    'events.watch'({ topic, when, last, format }, watcher, { principal }) {
      const session = kernel.openSession({ source: `console:${principal.name}`, principal });
      const condition = readCondition(when);
      const convert = format === undefined ? undefined : kernel.adapters.converter(format);
      const receive = (event: TocsinEvent): void => watcher.item(detailOf(convert?.(event) ?? event, traffic));
      session.subscribe({ topic, condition, receive });
      if (last)
        session.sendLastValues(topic, (event) => {
          if (!condition || engine.repository.condition(condition)(event)) receive(event);
        });
      return session;
    },

    'subscriptions.stream'({ id, after }, watcher, caller) {
      const outlet = outletsThat(kernel, id, 'listen')[0]!;
      let listening: Disposable | undefined;
      const listen = (): void => {
        listening ??= outlet.listen((match) => watcher.item(match), after, showTo(caller));
      };
      // One that was away through a restart catches up from the log. What comes meanwhile waits in the outlet.
      if (after === undefined) listen();
      else
        restoreMatches(kernel, id, outlet).then(listen, (error: unknown) =>
          watcher.end(new UnavailableError(messageOf(error))),
        );
      const following = subscriptions.changed.listen((changed) => {
        if (changed !== id || notify.outletsOf(id).includes(outlet)) return;
        watcher.end(
          subscriptions.find(id)
            ? new UnavailableError(`The notifier of ${id} was stopped.`)
            : new NotFoundError(`The subscription ${id} was deleted.`),
        );
      });
      return together(
        following,
        disposable(() => (listening ??= following).dispose()),
      );
    },

    'patterns.watch'({ text }, watcher, { rights }) {
      const { prepared, problems } = engine.repository.prepare(text, { fallbackId: 'watch' });
      if (!prepared) refuse(problems);
      refuseUnlessReadable(prepared.subscription, rights);
      const run = pipeline.between(() => {
        const made = engine.createRun(
          { ...prepared.subscription, durable: false },
          identity.revisions.next(),
          (_notify, _occurrence, verdict) => {
            if ('match' in verdict) watcher.item(verdict.match);
          },
        );
        // It may read any subscription's matches, and none reads its own.
        made.rank = Number.MAX_SAFE_INTEGER;
        made.reader = rights;
        engine.attach(made);
        return made;
      });
      const { primed } = run.detection.pattern;
      const topics = primed.map(({ source }) => source.topic);
      let isOver = false;
      pipeline.withRetained(topics, () => {
        const values = [...new Set(topics.flatMap((topic) => kernel.retained.on(topic)))];
        if (!isOver) pipeline.between(() => engine.prime(run, primed, values));
      });
      const failing = pipeline.fault.listen(
        (fault) => fault.run === run && watcher.end(new UnavailableError(messageOf(fault.error))),
      );
      return together(
        failing,
        disposable(() => ((isOver = true), engine.detach(run))),
      );
    },
  };
}
