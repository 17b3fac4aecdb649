import type { Action } from '../../../../sdk/internal.ts';
import { drawLookups, type Stroke, type Viewer } from '../../../kernel/drawing.ts';
import { filterOfAction, isVisible } from '../../../kernel/interact/subscription-rights.ts';
import type { CallParts } from '../calls/parts.ts';
import type { Business } from '../people/business.ts';
import { readWhen } from '../people/match-reader.ts';
import { figuresOf } from './figures.ts';
import { drawPeople, drawSend } from './people.ts';

/** All that a subscription publishes is one source, and so one node. */
function* drawAction({ actions }: CallParts, id: string, action: Action): Generator<Stroke> {
  const from = `subscription:${id}`;
  if (action.kind === 'call') {
    const node = `endpoint:${action.endpoint}`;
    yield {
      node,
      fault: !actions.endpoints.stored.find(action.endpoint) && 'There is no such endpoint, so each call fails',
    };
    yield { from, to: node, how: 'tells' };
  } else {
    const node = `action:${id}`;
    yield { node, isSource: true, rate: 0 };
    yield { from, to: node, how: 'feeds' };
    yield { from: node, publishes: filterOfAction(action.topic) };
  }
}

function* drawSubscriptions(parts: CallParts, shown: Business, { rights }: Viewer): Generator<Stroke> {
  const { alerting, subscriptions } = parts;
  for (const entry of subscriptions.all()) {
    if (!isVisible(entry, rights)) continue;
    const { id, owner } = entry.stored;
    const node = `subscription:${id}`;
    for (const { sends, actions, inhibits } of entry.subscription?.notify ?? []) {
      for (const { by } of inhibits) yield { from: `subscription:${by}`, to: node, how: 'inhibits' };
      for (const action of actions) yield* drawAction(parts, id, action);
      for (const send of sends) {
        const { business = alerting.businesses.of(owner).name } = send;
        if (business === shown.name) yield* drawSend(alerting, shown, node, send);
        else
          yield* [{ node: `business:${business}` }, { from: node, to: `business:${business}`, how: 'tells' as const }];
      }
    }
  }
}

/** What happens after a match: alarms, actions and endpoints, and the people of one business. */
export async function drawAlerting(parts: CallParts, viewer: Viewer): Promise<Iterable<Stroke>> {
  const { alerting, actions } = parts;
  const { principal, api } = viewer;
  const business = alerting.businesses.for(principal, viewer.business);
  const [figures, mutes] = await Promise.all([
    figuresOf(alerting, business.name, viewer),
    api.call('mutes.list', { business: business.name, limit: 1000 }),
  ]);
  return (function* (): Generator<Stroke> {
    yield* drawPeople(alerting, business);
    yield* drawSubscriptions(parts, business, viewer);
    // An operator may not list the endpoints, and learns only of those that a subscription names.
    for (const name of principal.role === 'operator' ? [] : actions.endpoints.stored.keys)
      yield { node: `endpoint:${name}` };
    for (const { id, when } of mutes.items) {
      const lookups = when?.trim() ? [...drawLookups(`mute:${id}`, [readWhen(when)])] : [];
      if (lookups.length) yield* [{ node: `mute:${id}` }, ...lookups];
    }
    yield* figures;
  })();
}
