import {
  InputError,
  RecurringFault,
  checkedText,
  defineService,
  distinct,
  formatTime,
  isRecord,
  readJsonBody,
  runEntries,
  topicSetting,
  z,
  zoneSetting,
  type Data,
} from '../../../sdk/internal.ts';
import { Timetable, cronSetting, digestOf } from '../../../sdk/node/internal.ts';

/** The time up to which each schedule that catches up has been served. */
const SERVED = 'served';

function readFields(text = '{}'): Record<string, Data> {
  const data = readJsonBody(text);
  if (isRecord(data)) return data;
  throw new InputError('Give a JSON object, such as {"shift": "early"}.');
}

const Schedule = z.strictObject({
  topic: topicSetting().describe('The topic of its events'),
  cron: cronSetting().describe('When, such as 30 7 * * mon-fri. With six fields, the first is the second'),
  zone: zoneSetting().describe('The zone of those times'),
  data: checkedText(readFields).optional().describe('Fields for its events, as a JSON object'),
  catchUp: z
    .boolean()
    .default(false)
    .describe('Whether one event makes up for the times that passed while it was stopped'),
});

const identify = ({ topic, cron, zone, data }: z.infer<typeof Schedule>): string =>
  digestOf(JSON.stringify([topic, cron, zone, data]));

export const scheduleCollector = defineService({
  manifest: {
    kind: 'collector',
    name: 'schedule',
    version: '1.0.0',
    summary: 'Publishes at set times',
    runtimes: ['node'],
    settings: z.strictObject({
      schedules: z
        .array(Schedule)
        .check(distinct('topic, time and data', identify))
        .default([])
        .describe('What to publish, and when'),
    }),
  },
  async start(context) {
    const { broker, clock } = context;
    const session = broker.openSession({ source: 'schedule' });
    const refused = context.counter('refused_events', 'Events that the broker did not take');
    const served = await broker.storage.list<number>(SERVED);
    const serve = (key: string): void => {
      served.set(key, clock.now());
      broker.storage.put(SERVED, key, clock.now());
    };
    const forget = (key: string): void => void (served.delete(key) && broker.storage.delete(SERVED, key));

    await runEntries(context, 'schedules', {
      identify,
      start(schedule, part) {
        const { topic, cron, zone, catchUp } = schedule;
        const [key, fields, timetable] = [identify(schedule), readFields(schedule.data), new Timetable(cron, zone)];
        const trouble = new RecurringFault(context.log, refused, `The schedule of ${topic}`);
        const publish = (due: number): void => {
          try {
            session.publish({ topic, data: { scheduled: formatTime(due), ...fields } })?.catch(trouble.report);
            // In the event's turn, so that the two reach the disk together.
            if (catchUp) serve(key);
            trouble.end();
          } catch (error) {
            trouble.report(error);
          }
        };
        if (!catchUp) forget(key);
        const since = served.get(key);
        const missed = since === undefined ? undefined : timetable.after(since);
        if (catchUp && since === undefined) serve(key);
        if (missed !== undefined && missed <= clock.now()) publish(missed);
        part.own(timetable.follow(clock, publish));
      },
      prune: (kept) => [...served.keys()].filter((key) => !kept.has(key)).forEach(forget),
    });
  },
});
