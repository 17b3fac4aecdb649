import { sourceOf } from '../../../engine/detection/engine.ts';
import { toMatchEvent } from '../../../engine/detection/match-maker.ts';
import { placesOf } from '../../../engine/detection/match-note.ts';
import { InputError, NotFoundError, checkSubscription, quote, type TocsinEvent } from '../../../sdk/internal.ts';
import type { CallHandlers, Caller } from '../../kernel/control/handlers.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import { provenanceOfEntry } from '../../kernel/subscribe/manager.ts';
import { readNote } from '../../../engine/detection/match-note.ts';
import type { ANALYSIS_CALLS } from './api/calls.ts';
import type { BacktestCalls } from './backtest-calls.ts';
import { Versions } from './versions.ts';
import { eventAt } from '../../kernel/log/scan.ts';
import { findById } from './find-event.ts';
import { explainEvent } from './why.ts';

type Parts = Pick<
  Kernel,
  | 'authenticator'
  | 'counters'
  | 'events'
  | 'identity'
  | 'limits'
  | 'origin'
  | 'pipeline'
  | 'services'
  | 'store'
  | 'subscriptions'
  | 'tables'
>;

export function analysisCalls(kernel: Parts): Pick<CallHandlers, keyof typeof ANALYSIS_CALLS> {
  const { subscriptions, services } = kernel;
  const versions = new Versions(kernel);
  let loaded: Promise<BacktestCalls> | undefined;

  function onFirstUse<Name extends keyof BacktestCalls>(name: Name): BacktestCalls[Name] {
    return (async (input: never, caller: Caller) => {
      loaded ??= import('./backtest-calls.ts').then(({ backtestCalls }) => backtestCalls(kernel));
      return (await loaded)[name](input, caller);
    }) as BacktestCalls[Name];
  }

  return {
    'files.upload': onFirstUse('files.upload'),
    'files.events': onFirstUse('files.events'),
    'files.table': onFirstUse('files.table'),
    'files.rows': onFirstUse('files.rows'),
    'files.text': onFirstUse('files.text'),
    'fields.list': onFirstUse('fields.list'),
    'backtests.run': onFirstUse('backtests.run'),
    'backtests.resume': onFirstUse('backtests.resume'),
    'backtests.matches': onFirstUse('backtests.matches'),
    'backtests.step': onFirstUse('backtests.step'),
    'backtests.why': onFirstUse('backtests.why'),

    async 'subscriptions.why'({ id, event: eventId, match = eventId, sequence }, caller) {
      const entry = subscriptions.get(id);
      if (match === undefined && sequence === undefined)
        throw new InputError('Name the event or the match to explain, with event=ID.');
      const { rights } = caller;
      const isOwn = (each: TocsinEvent): boolean =>
        each.form === 'match' && each.source === sourceOf(id) && rights.covers(each.provenance!);
      const see = (each?: TocsinEvent): TocsinEvent | undefined => each && (isOwn(each) ? each : rights.see(each));
      const event = see(
        await (sequence === undefined
          ? findById(kernel, match!, entry.subscription, (each) => !!see(each), caller.signal)
          : eventAt(kernel.events, sequence)),
      );
      if (!event)
        throw new NotFoundError(
          `The event ${quote(match ?? String(sequence))} is not in history: it is no longer kept, or never came.`,
        );
      const note = event.source === sourceOf(id) ? readNote(event) : undefined;
      const told = { event: toMatchEvent(event), steps: [], places: [] };
      if (note)
        return {
          ...told,
          places: placesOf(event, note.revision === entry.stored.revision ? entry.subscription : undefined),
        };
      return { ...told, ...(await explainEvent(kernel, entry, event, caller)) };
    },

    async 'versions.list'({ id }, { rights }) {
      const [current, ...earlier] = await versions.list(subscriptions.get(id).stored);
      const isReadable = ({ xml }: { xml: string }): boolean =>
        rights.covers(provenanceOfEntry(checkSubscription(xml, services.vocabulary)));
      return [current!, ...(rights.readsAll ? earlier : earlier.filter(isReadable))];
    },

    'automata.list'({ id }) {
      const { run } = subscriptions.get(id);
      if (!run?.detection.machine) return [];
      return services.instance('detector', run.subscription.detector)?.draw?.(run.detection.pattern) ?? [];
    },
  };
}
