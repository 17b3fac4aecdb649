import { refuse } from '../../../../engine/detection/refuse.ts';
import { ConflictError, formatTime, quote, type Action, type Data, type Match } from '../../../../sdk/internal.ts';
import type { CallsOf } from '../../../kernel/control/handlers.ts';
import { fillAction } from '../../../kernel/notify/action-text.ts';
import type { ActionRow } from '../actions/action-log.ts';
import type { ActionInfo, ActionWords } from '../api/index.ts';
import type { CallParts } from './parts.ts';

/** What a preview has for each `<field>`. */
const SAMPLE = 42;

function wordsOf(action: Action): ActionWords {
  const { on, body } = action;
  return action.kind === 'publish'
    ? { on, publish: action.topic, body }
    : { on, call: action.endpoint, method: action.method, path: action.path, body };
}

function show({ position, subscription, time, state, due, note }: ActionRow): ActionInfo {
  const { key, action, tries = 0, answer } = note;
  return {
    ...{ id: String(position), subscription, key, time: formatTime(time), state, tries, answer, ...wordsOf(action) },
    due: state === 'waiting' && due ? formatTime(due) : undefined,
  };
}

export function actionCalls({ actions, subscriptions, pipeline }: CallParts): CallsOf<'actions' | 'endpoints'> {
  const { endpoints, runner } = actions;
  return {
    async 'actions.list'(query, { rights }) {
      const { items, next } = await runner.log.page(
        query,
        ({ subscription, provenance }) => rights.covers(provenance) && !rights.isForeign(subscription),
      );
      return { actions: items.map(show), next };
    },

    'actions.preview'({ text, key, event }) {
      const { prepared, problems } = pipeline.engine.repository.prepare(text);
      const { subscription } = prepared ?? refuse(problems);
      const time = formatTime(pipeline.now());
      return subscription.notify.flatMap((notify) => {
        const match: Match = {
          ...{ id: 'example', subscription: subscription.id, topic: notify.topic, time },
          key: subscription.keyed ? key : null,
          fields: Object.fromEntries(notify.fields.map(({ name }) => [name, SAMPLE])),
          events: [{ id: 'example', topic: 'example', time, data: event as Data }],
        };
        return notify.actions.map((action) => {
          const filled = fillAction(action, notify, action.on === 'cleared' ? { ...match, cleared: true } : match);
          return { ...wordsOf(filled), error: filled.fault };
        });
      });
    },

    'actions.endpoints': () => [...endpoints.stored.keys],

    'endpoints.list': () => endpoints.stored.keys.map((name) => endpoints.show(name)),

    'endpoints.put'({ name, url, headers }) {
      endpoints.put(name, { url, headers });
      return endpoints.show(name);
    },

    'endpoints.delete'({ name }) {
      endpoints.stored.get(name);
      const calls = (action: Action): boolean => action.kind === 'call' && action.endpoint === name;
      const caller = subscriptions
        .all()
        .find(({ subscription }) => subscription?.notify.some((each) => each.actions.some(calls)));
      if (caller)
        throw new ConflictError(`The subscription ${quote(caller.stored.id)} calls ${quote(name)}. Change that first.`);
      endpoints.stored.delete(name);
      return { name };
    },
  };
}
