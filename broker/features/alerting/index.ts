import { Actions } from './actions/actions.ts';
import { AlarmFollower } from './follow-alarms.ts';
import type { LinkAction, SelfService, Send } from '../../../sdk/internal.ts';
import type { Feature } from '../../kernel/control/feature.ts';
import type { Disposable } from '../../../sdk/internal.ts';
import { ALERTING_CALLS } from './api/index.ts';
import { channelImpact } from './calls/channel-impact.ts';
import { recipientsOf } from './outbox/audience.ts';
import { alertingGuards } from './calls/guards.ts';
import { alertingCalls } from './calls/index.ts';
import { subscriptionCalls } from '../../kernel/control/subscription-calls.ts';
import { notifyWarnings } from './calls/notify-warnings.ts';
import { reportCalls } from './calls/report-calls.ts';
import type { CallParts } from './calls/parts.ts';
import { actAs } from './calls/reserved.ts';
import { sendWarnings } from './calls/send-warnings.ts';
import { CONFIGURABLES } from './configurables.ts';
import { loadAlerting } from './load.ts';
import { drawAlerting } from './map/draw.ts';
import { outboxMetrics } from './metrics.ts';
import { Handovers } from './outbox/handovers.ts';
import { Channels } from './people/addresses.ts';
import { listenForReplies } from './replies/listen.ts';
import { SignedPages } from './replies/self-service.ts';
import { SCHEMA } from './schema.ts';
import { TroubleWatch } from './troubles/watch.ts';

const BEATS_PER_SWEEP = 60;
const PAGE = 'page';

/** What only the writer of the store may do: a single broker, or a cluster's steward. */
function actAsWriter({ alerting, services, pipeline }: CallParts): void {
  const { outbox, businesses, people, deliveries, channels, store } = alerting;
  listenForReplies(alerting, pipeline.receivers);
  services.changed.listen(({ id }) => {
    const name = Channels.nameOf(id);
    if (name === undefined || !channels.find(name)) return;
    for (const business of businesses.all()) people.checkAddresses(business, name);
    deliveries.hurry(name);
  });
  const handovers = new Handovers(alerting);
  pipeline.beat.listen(() => handovers.beat());
  pipeline.stepped.listen((step) => outbox.shift(step));
  pipeline.beat.listen((count) => count % BEATS_PER_SWEEP === 0 && !store.failure && void outbox.sweep());
}

/** Tells people of matches: recipients, groups, offers and templates, the outbox, and the inbox. */
export const alerting: Feature = {
  name: 'alerting',
  schema: SCHEMA,
  configurables: CONFIGURABLES,
  async load(kernel) {
    const { authenticator, subscriptions, pipeline, services, tables, limits, notify, extensions, cluster } = kernel;
    const alerting = await loadAlerting(kernel);
    const actions = await Actions.load(kernel, alerting.alarms);
    const parts = {
      actions,
      alerting,
      authenticator,
      subscriptions,
      pipeline,
      services,
      tables,
      limits,
      notify,
      extensions,
      subscriptionCalls: subscriptionCalls(kernel),
    };
    const { businesses, outbox } = alerting;
    const writes = cluster?.isSteward ?? true;
    const pages = new SignedPages(alerting, (...args) => actAs(parts, ...args));
    const atSteward: SelfService = {
      view: (token) => cluster!.askSteward(PAGE, { token }),
      act: (token, action) => cluster!.askSteward(PAGE, { token, action }),
    };
    let answering: Disposable | undefined;
    let troubles: TroubleWatch | undefined;

    businesses.settings.changed.listen(() => authenticator.refresh());
    authenticator.deleted.listen((user) => businesses.forgetAccount(user));
    if (writes) actAsWriter(parts);
    if (writes) actions.follow();
    const follower = writes ? new AlarmFollower(alerting, actions, kernel) : undefined;

    return {
      calls: ALERTING_CALLS,
      handlers: { ...alertingCalls(parts), ...reportCalls(kernel, alerting) },
      guards: alertingGuards(parts),
      access: { selfService: writes ? pages : atSteward },
      impact: writes ? (service, by, rights) => channelImpact(parts, service, by, rights) : undefined,
      metrics: () => [...outboxMetrics(alerting), ...actions.metrics()],
      warnings: (text, by) => [
        ...sendWarnings(alerting, text, by),
        ...notifyWarnings(kernel, text, by),
        ...actions.endpoints.warnings(text),
      ],
      recipientsOf: (...asked) => recipientsOf(businesses, ...asked),
      draw: (viewer) => drawAlerting(parts, viewer),
      tableReaders: () => businesses.all().flatMap((business) => business.tableReaders()),
      furtherRights: (user) => businesses.rightsOf(user),

      secretsOf(tag, thing) {
        const { name, business } = thing as { name: string; business: string };
        if (tag === 'endpoint') return actions.endpoints.stored.find(name);
        return tag === 'group' ? { token: businesses.find(business)?.groups.find(name)?.token } : undefined;
      },

      isForeign(user, id) {
        const { stored, subscription } = subscriptions.find(id) ?? {};
        const own = businesses.of(stored?.owner ?? '').name;
        const isOthers = ({ business = own }: Send): boolean => business !== businesses.of(user).name;
        return subscription?.notify.some(({ sends }) => sends.some(isOthers)) ?? false;
      },

      admit(subscription, owner) {
        const role = authenticator.accountOf(owner)?.role ?? 'operator';
        for (const { business } of subscription.notify.flatMap(({ sends }) => sends))
          businesses.for({ name: owner, role }, business);
      },

      matched(notification) {
        follower?.matched(notification);
        if (writes) actions.matched(notification);
      },
      ended: (match, notify, cause) => writes && actions.ended(match, notify, cause),
      heldBack: (id, held) => follower?.heldBack(id, held),
      cleared(id, key) {
        if (writes) actions.cleared(id, key);
        follower?.cleared(id, key);
      },

      open() {
        if (writes) pipeline.between(() => follower!.open());
        troubles = new TroubleWatch(alerting, kernel);
        if (!writes) return;
        outbox.open();
        actions.open();
        answering = cluster?.answer<{ token: string; action?: LinkAction }>(PAGE, ({ token, action }) =>
          action ? pages.act(token, action) : pages.view(token),
        );
      },

      async close() {
        answering?.dispose();
        troubles?.dispose();
        await Promise.all([outbox.close(), actions.close()]);
      },
    };
  },
};
