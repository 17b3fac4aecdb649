import {
  FROM_ANY_TOPIC,
  NotFoundError,
  SEVERITIES,
  formatTime,
  quote,
  type Severity,
} from '../../../../sdk/internal.ts';
import type { CallHandlers, Caller } from '../../../kernel/control/handlers.ts';
import { OWN, isActive, rankOf, showAlarm, type Alarm } from '../alarms/alarm.ts';
import { matchOf } from '../alarms/silencer.ts';
import type { ALARM_CALLS, AlarmEntry, AlarmInfo } from '../api/index.ts';
import { mutesAll } from '../people/mutes.ts';
import { acknowledgeAlarm } from '../replies/acknowledge.ts';
import type { CallParts } from './parts.ts';
import { causeOf, readDuration } from './people-calls.ts';

const MAX_ENTRIES = 200;

interface Listed {
  alarm: Alarm;
  muted: boolean;
  inhibitedBy: string | undefined;
}

const isHeldBack = ({ alarm, muted, inhibitedBy }: Listed): boolean =>
  alarm.shelvedUntil !== undefined || muted || inhibitedBy !== undefined;
const isUnanswered = (each: Listed): boolean => !each.alarm.isAcknowledged && !isHeldBack(each);
const show = ({ alarm, ...rest }: Listed): AlarmInfo => ({ ...showAlarm(alarm), ...rest });

/** What is active and not held back comes first, then by severity, then what has no answer, then the newest. */
const worstFirst = (a: Listed, b: Listed): number =>
  Number(!isActive(a.alarm)) - Number(!isActive(b.alarm)) ||
  Number(isHeldBack(a)) - Number(isHeldBack(b)) ||
  rankOf(a.alarm.severity) - rankOf(b.alarm.severity) ||
  Number(a.alarm.isAcknowledged) - Number(b.alarm.isAcknowledged) ||
  // The shards of a cluster are merged by this, and each must cut its page in the same order.
  b.alarm.since - a.alarm.since ||
  b.alarm.episode - a.alarm.episode;

function countBySeverity(some: Listed[]): Record<Severity, number> {
  const counts = Object.fromEntries(SEVERITIES.map((severity) => [severity, 0])) as Record<Severity, number>;
  for (const { alarm } of some) counts[alarm.severity]++;
  return counts;
}

/** Tells whether the caller may see an alarm. */
export function sightOf({ rights }: Caller): (alarm: Pick<Alarm, 'subscription' | 'provenance'>) => boolean {
  const foreign = new Map<string, boolean>();
  return ({ subscription, provenance }) => {
    if (!foreign.has(subscription)) foreign.set(subscription, subscription !== OWN && rights.isForeign(subscription));
    return !foreign.get(subscription) && (provenance === FROM_ANY_TOPIC ? rights.readsAll : rights.covers(provenance));
  };
}

export function alarmCalls({ alerting, subscriptions }: CallParts): Pick<CallHandlers, keyof typeof ALARM_CALLS> {
  const { alarms, silencer, businesses, deliveries, outbox, titles, now } = alerting;

  function listed(alarm: Alarm, sees: ReturnType<typeof sightOf>): Listed {
    const business = businesses.of(subscriptions.find(alarm.subscription)?.stored.owner ?? '');
    if (!isActive(alarm) || !silencer.readsMatches(business, alarm.subscription))
      return { alarm, muted: false, inhibitedBy: undefined };
    const match = matchOf(alarm);
    const other = silencer.inhibitorOf(match);
    const muted = business.mutes.on(match, alarm.provenance, now()).some(mutesAll);
    return { alarm, muted, inhibitedBy: other && (sees(other) ? other.id : '') };
  }

  function get(id: string, caller: Caller): Alarm {
    const alarm = alarms.withId(id);
    if (alarm && sightOf(caller)(alarm)) return alarm;
    throw new NotFoundError(`There is no alarm ${quote(id)}. It may be over and acknowledged.`);
  }

  async function answer(alarm: Alarm, caller: Caller): Promise<AlarmInfo> {
    // The change is made, whether or not the shard of an inhibitor can be reached.
    await silencer.learn([alarm.subscription])?.catch(() => undefined);
    return show(listed(alarm, sightOf(caller)));
  }

  async function timelineOf(alarm: Alarm, caller: Caller): Promise<AlarmEntry[]> {
    const business = businesses.of(caller.principal.name).name;
    const [changes, sent] = await Promise.all([
      alarms.log.of(alarm.id, MAX_ENTRIES),
      deliveries.about(business, alarm.subscription, alarm.key, MAX_ENTRIES),
    ]);
    const own = changes.filter(sightOf(caller)).map(({ position, time, what, who, note }) => ({
      position,
      time,
      what,
      who: who ?? undefined,
      text: note || undefined,
    }));
    const told = sent
      .filter(({ provenance, note, state }) => caller.rights.covers(provenance) && (note.attempts || state === 'held'))
      .map(({ position, time, state, recipient, channel, note }) => {
        const [last, wasSent] = [note.attempts?.at(-1), state === 'sent' || state === 'delivered'];
        const why = last?.outcome === 'noted' ? last.answer : `${state}, by ${channel}`;
        const what = wasSent ? ('told' as const) : ('not told' as const);
        return {
          position,
          time: last?.time ?? time,
          what,
          who: recipient,
          text: wasSent ? `By ${channel}: ${note.title}` : why,
        };
      });
    return [...own, ...told]
      .sort((a, b) => a.time - b.time || a.position - b.position)
      .slice(-MAX_ENTRIES)
      .map(({ time, what, who, text }) => ({ time: formatTime(time), what, who, text }));
  }

  return {
    async 'alarms.list'({ search, subscription, severity = 'info', state, offset, limit = Infinity }, caller) {
      await Promise.all([titles.ready, silencer.learn(alarms.subscriptions)]);
      const sees = sightOf(caller);
      const all = [...alarms.all()].filter(sees).map((alarm) => listed(alarm, sees));
      const text = search.trim().toLowerCase();
      const fits = (each: Listed): boolean => {
        const { alarm } = each;
        const states = {
          active: isActive(alarm),
          unanswered: isUnanswered(each),
          shelved: alarm.shelvedUntil !== undefined,
        };
        if ((state && !states[state]) || (subscription ?? alarm.subscription) !== alarm.subscription) return false;
        const holds = !text || `${alarm.title}\n${alarm.subscription}\n${alarm.key ?? ''}`.toLowerCase().includes(text);
        return holds && rankOf(alarm.severity) <= rankOf(severity);
      };
      const fitting = all.filter(fits);
      const active = all.filter(({ alarm }) => isActive(alarm));
      return {
        alarms: limit
          ? fitting
              .sort(worstFirst)
              .slice(offset, offset + limit)
              .map(show)
          : [],
        total: fitting.length,
        active: countBySeverity(active),
        unanswered: countBySeverity(active.filter(isUnanswered)),
      };
    },

    async 'alarms.get'({ id }, caller) {
      await titles.ready;
      const alarm = get(id, caller);
      const [info, timeline] = await Promise.all([answer(alarm, caller), timelineOf(alarm, caller)]);
      return { ...info, match: alarm.match, timeline };
    },

    async 'alarms.acknowledge'({ id, comment }, caller) {
      const { name } = caller.principal;
      return answer(await acknowledgeAlarm(alerting, get(id, caller), name, causeOf(caller), comment), caller);
    },

    async 'alarms.shelve'({ id, comment, for: duration }, caller) {
      const old = get(id, caller);
      const alarm = alarms.shelve(old, now() + readDuration('for', duration), caller.principal.name, comment);
      if (old.shelvedUntil !== undefined) outbox.wakeParked();
      else if (isActive(alarm)) await outbox.fanOut.tellAgain(alarm);
      return answer(alarm, caller);
    },

    'alarms.unshelve': ({ id, comment }, caller) =>
      answer(alarms.unshelve(get(id, caller), caller.principal.name, comment), caller),

    'alarms.comment': ({ id, comment }, caller) =>
      answer(alarms.comment(get(id, caller), caller.principal.name, comment), caller),
  };
}
