import { sourceOf } from '../../../engine/detection/engine.ts';
import { toMatchEvent } from '../../../engine/detection/match-maker.ts';
import { placesOf } from '../../../engine/detection/match-note.ts';
import {
  InputError,
  LimitError,
  NotFoundError,
  checkSubscription,
  quote,
  type Input,
  type TocsinEvent,
} from '../../../sdk/internal.ts';
import type { CallHandlers, Caller } from '../../kernel/control/handlers.ts';
import type { Rights } from '../../kernel/interact/rights.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import { provenanceOfEntry, type Entry } from '../../kernel/subscribe/manager.ts';
import { readNote } from '../../../engine/detection/match-note.ts';
import { MAX_TESTS_LENGTH, type ANALYSIS_CALLS } from './api/calls.ts';
import type { SubscriptionVersion } from './api/shapes.ts';
import { Effort } from './effort.ts';
import type { StoredTests } from './tests/stored.ts';
import type { BacktestCalls } from './backtest-calls.ts';
import { Versions } from './versions.ts';
import { eventAt } from '../../kernel/log/scan.ts';
import { findById } from './find-event.ts';
import { RunHistory } from './rerun.ts';
import { rewind } from './rewind.ts';
import { explainEvent } from './why.ts';

type Parts = Pick<
  Kernel,
  | 'authenticator'
  | 'counters'
  | 'events'
  | 'extensions'
  | 'identity'
  | 'limits'
  | 'origin'
  | 'pipeline'
  | 'services'
  | 'store'
  | 'subscriptions'
  | 'tables'
>;

type Asked = Pick<Input<'subscriptions.why'>, 'event' | 'match' | 'sequence'>;

export function analysisCalls(kernel: Parts, tests: StoredTests): Pick<CallHandlers, keyof typeof ANALYSIS_CALLS> {
  const { subscriptions, services } = kernel;
  const versions = new Versions(kernel);
  let loaded: Promise<BacktestCalls> | undefined;

  function onFirstUse<Name extends keyof BacktestCalls>(name: Name): BacktestCalls[Name] {
    return (async (input: never, caller: Caller) => {
      loaded ??= import('./backtest-calls.ts').then(({ backtestCalls }) => backtestCalls(kernel));
      return (await loaded)[name](input, caller);
    }) as BacktestCalls[Name];
  }

  /** Newest first, with a hole for each that the caller may not read. */
  async function versionsFor(id: string, rights: Rights): Promise<(SubscriptionVersion | undefined)[]> {
    const isReadable = ({ xml }: SubscriptionVersion): boolean =>
      rights.readsAll || rights.covers(provenanceOfEntry(checkSubscription(xml, services.vocabulary)));
    const all = await versions.list(subscriptions.get(id).stored);
    return all.map((version, index) => (index === 0 || isReadable(version) ? version : undefined));
  }

  async function findAsked(
    entry: Entry,
    { event: eventId, match = eventId, sequence }: Asked,
    caller: Caller,
  ): Promise<TocsinEvent> {
    const { id } = entry.stored;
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
    return event;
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
    'changes.preview': onFirstUse('changes.preview'),

    async 'subscriptions.why'({ id, ...asked }, caller) {
      const entry = subscriptions.get(id);
      const event = await findAsked(entry, asked, caller);
      const note = event.source === sourceOf(id) ? readNote(event) : undefined;
      const told = { event: toMatchEvent(event), steps: [], places: [] };
      if (note)
        return {
          ...told,
          places: placesOf(event, note.revision === entry.stored.revision ? entry.subscription : undefined),
        };
      return { ...told, ...(await explainEvent(kernel, entry, event, caller)) };
    },

    async 'subscriptions.rewind'({ id, ...asked }, caller) {
      const history = new RunHistory(kernel, subscriptions.get(id));
      if (caller.rights.readsAll) return rewind(history, asked, caller);
      // That there was a version on other topics must not show either, so the past begins after the last of those.
      const all = await versionsFor(id, caller.rights);
      const oldest = all[all.concat(undefined).indexOf(undefined) - 1]!;
      return rewind(history, asked, caller, Date.parse(oldest.saved));
    },

    'tests.get': ({ id }, { rights }) => tests.get(id, rights),
    'tests.put': ({ id, text, ifRevision }, { rights }) => tests.put(id, text, ifRevision, rights),

    async 'tests.run'(input, { rights, signal }) {
      return (await import('./tests/in-broker.ts')).runTests(kernel, input, rights, new Effort(signal));
    },

    async 'tests.capture'({ id, ...asked }, caller) {
      const [entry, { rights }] = [subscriptions.get(id), caller];
      const [{ captureTest }, { withTest }] = await Promise.all([
        import('./tests/capture.ts'),
        import('./tests/text.ts'),
      ]);
      const event = await findAsked(entry, asked, caller);
      const isMatch = event.source === sourceOf(id) && event.form === 'match';
      const steps = isMatch ? undefined : (await explainEvent(kernel, entry, event, caller)).steps;
      const test = await captureTest(kernel, entry, event, steps, rights, new Effort(caller.signal));
      const text = withTest(tests.get(id, rights).text, test);
      if (text.length > MAX_TESTS_LENGTH)
        throw new LimitError(`Its tests can have ${MAX_TESTS_LENGTH} characters at most. Remove some first.`);
      return { ...tests.put(id, text, undefined, rights), name: test.name };
    },

    'versions.list': async ({ id }, { rights }) =>
      (await versionsFor(id, rights)).filter((version) => version !== undefined),

    'automata.list'({ id }) {
      const { run } = subscriptions.get(id);
      if (!run?.detection.machine) return [];
      return services.instance('detector', run.subscription.detector)?.draw?.(run.detection.pattern) ?? [];
    },
  };
}
