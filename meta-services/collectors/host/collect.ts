import { RecurringFault, type BrokerContext, type Data } from '../../../sdk/internal.ts';

/** Long enough for a rate to mean something, and short enough that a new user does not wait. */
const FIRST_READING = 500;

/** One thing that is measured. */
export interface Figure {
  topic: string;
  every: number;
  /** Called once at the start, by a figure that is a difference between two readings. */
  begin?(): Promise<unknown>;
  /** The data of each event. */
  read(): Promise<Data[]> | Data[];
}

/** Each figure has its own timer, set after its last reading ended, so one that fails or hangs holds up no other. */
export function collect(context: BrokerContext, figures: readonly Figure[]): void {
  const session = context.own(context.broker.openSession({ source: 'host' }));
  const failures = context.counter('failed_readings', 'Readings that the system refused');

  for (const figure of figures) {
    let stopped = false;
    const { report: complain } = new RecurringFault(context.log, failures, `${figure.topic} could not be read`);
    const begun = figure.begin?.().catch(complain);
    const tick = async (): Promise<void> => {
      try {
        await begun;
        const readings = await figure.read();
        if (stopped) return;
        for (const data of readings) session.publish({ topic: figure.topic, data })?.catch(complain);
      } catch (error) {
        complain(error);
      }
      if (!stopped) timer = context.clock.after(figure.every, () => void tick());
    };
    let timer = context.clock.after(Math.min(FIRST_READING, figure.every), () => void tick());
    context.own({
      dispose() {
        stopped = true;
        timer.dispose();
      },
    });
  }
}
