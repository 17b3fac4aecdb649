import type { Latencies, Latency } from '../services/latencies.ts';

/** Timing every event would take as long as routing it. */
const ONE_IN = 64;

/** Times a sample of the events that are published. */
export class PublishTimer {
  private readonly handled: Latency;
  private readonly saved: Latency;
  private untilNext = 0;

  constructor(latencies: Latencies) {
    this.handled = latencies.add('publish', `To route an event and detect in it, for one in ${ONE_IN}`);
    this.saved = latencies.add('publish_saved', 'Until such an event is on disk, where it has to be');
  }

  /** For an event of the sample, gives what to call with the result of publishing it. */
  start(): ((saving: Promise<void> | undefined) => void) | undefined {
    if (this.untilNext-- > 0) return undefined;
    this.untilNext = ONE_IN - 1;
    const [handled, saved] = [this.handled.startTimer(), this.saved.startTimer()];
    return (saving) => {
      handled();
      saving?.then(
        () => saved(),
        () => undefined,
      );
    };
  }
}
