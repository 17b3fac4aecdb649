import type { Desk } from '../analysis/desk.ts';
import { Versions } from '../analysis/versions.ts';
import type { ANALYSIS_CALLS } from '../api/analysis-calls.ts';
import type { Core } from '../core.ts';
import { checkSubscription } from '../sdk/index.ts';
import { provenanceOfEntry } from '../subscribe/manager.ts';
import type { CallHandlers, Caller } from './handlers.ts';

export function analysisCalls(core: Core): Pick<CallHandlers, keyof typeof ANALYSIS_CALLS> {
  const { subscriptions, services } = core;
  const versions = new Versions(core);
  let desk: Promise<Desk> | undefined;

  function atDesk<Name extends keyof Desk>(name: Name): Desk[Name] {
    return (async (input: never, caller: Caller) => {
      desk ??= import('../analysis/desk.ts').then(({ openDesk }) => openDesk(core));
      return (await desk)[name](input, caller);
    }) as Desk[Name];
  }

  return {
    'files.upload': atDesk('files.upload'),
    'files.events': atDesk('files.events'),
    'files.table': atDesk('files.table'),
    'files.rows': atDesk('files.rows'),
    'files.text': atDesk('files.text'),
    'fields.list': atDesk('fields.list'),
    'backtests.run': atDesk('backtests.run'),
    'backtests.step': atDesk('backtests.step'),
    'backtests.why': atDesk('backtests.why'),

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
