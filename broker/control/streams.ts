import type { Core } from '../core.ts';
import { BrokerSession } from '../interact/session.ts';
import { NotFoundError, UnavailableError, disposable, messageOf, type Disposable } from '../sdk/index.ts';
import { refuse } from '../subscribe/manager.ts';
import { detailOf, readCondition } from './event-views.ts';
import type { StreamHandlers } from './handlers.ts';
import { outletsThat } from './subscription-calls.ts';

const together = (...all: Disposable[]): Disposable => disposable(() => all.forEach((each) => each.dispose()));

export function streamHandlers(core: Core): StreamHandlers {
  const { pipeline, subscriptions, notify, identity } = core;
  const { engine, traffic } = pipeline;
  return {
    'events.watch'({ topic, when }, watcher, { principal }) {
      const session = new BrokerSession({ source: `console:${principal.name}`, principal }, core);
      session.subscribe({
        topic,
        condition: readCondition(when),
        receive: (event) => watcher.item(detailOf(event, traffic)),
      });
      return session;
    },

    'subscriptions.stream'({ id, after }, watcher) {
      const outlet = outletsThat(core, id, 'listen')[0]!;
      const listening = outlet.listen((match) => watcher.item(match), after);
      const following = subscriptions.changed.listen((changed) => {
        if (changed !== id || notify.outletsOf(id).includes(outlet)) return;
        watcher.end(
          subscriptions.find(id)
            ? new UnavailableError(`The notifier of ${id} was stopped.`)
            : new NotFoundError(`The subscription ${id} was deleted.`),
        );
      });
      return together(listening, following);
    },

    'patterns.watch'({ text }, watcher) {
      const { prepared, problems } = engine.repository.prepare(text, { fallbackId: 'watch' });
      if (!prepared) refuse(problems);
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
        engine.attach(made);
        return made;
      });
      const failing = pipeline.fault.listen(
        (fault) => fault.run === run && watcher.end(new UnavailableError(messageOf(fault.error))),
      );
      return together(
        failing,
        disposable(() => engine.detach(run)),
      );
    },
  };
}
