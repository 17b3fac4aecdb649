import type { Disposable, LinkAction, SelfService, Send } from '../../../sdk/internal.ts';
import type { Feature } from '../../kernel/control/feature.ts';
import { gauge } from '../../kernel/control/metrics.ts';
import { retainedOf } from './alarms/alarm.ts';
import { ALERTING_CALLS } from './api/index.ts';
import { channelImpact } from './calls/channel-impact.ts';
import { alertingGuards } from './calls/guards.ts';
import { joinedCalls } from './calls/joined.ts';
import { notifyWarnings } from './calls/notify-warnings.ts';
import type { CallParts } from './calls/parts.ts';
import { reportCalls } from './calls/report-calls.ts';
import { actAs } from './calls/reserved.ts';
import { sendWarnings } from './calls/send-warnings.ts';
import { CONFIGURABLES } from './configurables.ts';
import { Desk, loadShared } from './desk.ts';
import { answersOf } from './errands.ts';
import { drawAlerting } from './map/draw.ts';
import { recipientsOf } from './outbox/audience.ts';
import { hurry } from './outbox/relay.ts';
import { Channels } from './people/addresses.ts';
import { loadZones } from './people/zones.ts';
import { listenForReplies } from './replies/listen.ts';
import { SignedPages } from './replies/self-service.ts';
import { SCHEMA } from './schema.ts';
import { TroubleWatch } from './troubles/watch.ts';

const PAGE = 'page';

/** Only where the channels run: on a single broker, or a cluster's steward. */
function followChannels({ alerting, services, pipeline }: CallParts): void {
  const { businesses, people, desks, channels } = alerting;
  listenForReplies(alerting, pipeline.receivers);
  services.changed.listen(({ id }) => {
    const name = Channels.nameOf(id);
    if (name === undefined || !channels.find(name)) return;
    for (const business of businesses.all()) people.checkAddresses(business, name);
    desks.tell(hurry, name);
  });
}

/** Tells people of matches: recipients, groups, offers and templates, the outbox, and the inbox. */
export const alerting: Feature = {
  name: 'alerting',
  schema: SCHEMA,
  configurables: CONFIGURABLES,
  async load(kernel) {
    const { authenticator, subscriptions, cluster } = kernel;
    const shared = await loadShared(kernel);
    const desk = new Desk(kernel, shared);
    const { alerting, parts } = desk;
    const [{ businesses, outbox }, { actions }] = [alerting, parts];
    const pages = new SignedPages(alerting, (...args) => actAs(parts, ...args));
    const atSteward: SelfService = {
      view: (token) => cluster!.askSteward(PAGE, { token }),
      act: (token, action) => cluster!.askSteward(PAGE, { token, action }),
    };
    const answers = answersOf(desk, kernel);
    const answering: Disposable[] = [];
    let troubles: TroubleWatch | undefined;
    const load = async (): Promise<void> => {
      await desk.load();
      followChannels(parts);
    };

    businesses.settings.changed.listen(() => authenticator.refresh());
    authenticator.deleted.listen((user) => businesses.forgetAccount(user));
    // Another node may store a rota at any time.
    if (cluster) await loadZones();
    await (cluster?.whenSteward(load) ?? load());

    return {
      // In a cluster all matches go to the shards.
      ...(!cluster && desk.listener),
      calls: ALERTING_CALLS,
      handlers: { ...alerting.calls, ...reportCalls(kernel, alerting), ...(cluster && joinedCalls(alerting.desks)) },
      answers,
      guards: alertingGuards(parts),
      access: { selfService: cluster ? atSteward : pages },
      impact: async (...asked) => (cluster?.isSteward === false ? [] : channelImpact(parts, ...asked)),
      metrics: () => [
        ...desk.metrics(),
        gauge(
          'recipients',
          'Recipients of all businesses',
          businesses.all().reduce((sum, { recipients }) => sum + recipients.size, 0),
        ),
      ],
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

      async inShard(shard, place) {
        const own = new Desk(shard, shared, place);
        // The node looks for its troubles in one place.
        own.alerting.deliveries.died.listen((subscription) => alerting.deliveries.died.emit(subscription));
        await own.load();
        return {
          ...own.listener,
          answers: answersOf(own, shard),
          retained: () => Array.from(own.alerting.alarms.all(), retainedOf),
          metrics: () => own.metrics(),
          open: () => own.open(),
          finish: () => own.parts.actions.finish(),
          close: () => own.close(),
        };
      },

      open() {
        troubles = new TroubleWatch(alerting, kernel);
      },

      lead() {
        desk.open();
        troubles!.lead();
        if (!cluster) return;
        outbox.sendForShards(cluster);
        answering.push(
          ...Object.entries(answers!).map(([purpose, answer]) => cluster.answer(purpose, answer)),
          cluster.answer<{ token: string; action?: LinkAction }>(PAGE, ({ token, action }) =>
            action ? pages.act(token, action) : pages.view(token),
          ),
        );
      },

      async close() {
        troubles?.dispose();
        await desk.close();
        for (const each of answering) each.dispose();
      },
    };
  },
};
