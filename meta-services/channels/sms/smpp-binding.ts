import {
  elapsed,
  SendError,
  RecurringFault,
  backOffDelay,
  messageOf,
  type BrokerContext,
  type Disposable,
} from '../../../sdk/internal.ts';
import { STATUS, describeStatus, type Pdu } from './pdu.ts';
import type { SmsSettings } from './settings.ts';
import { SmppLink } from './smpp-link.ts';

const BACK_OFF = { first: 1000, longest: 30_000 };
const VERSION = 0x34;

/** Keeps a bound link. It binds anew by itself, since texts come in even when there is nothing to send. */
export class SmppBinding {
  private link: SmppLink | undefined;
  private bound: Promise<SmppLink> | undefined;
  private timer: Disposable | undefined;
  private retries = 0;
  /** Until then a send does not cause a new attempt, and fails as the last one did. */
  private pause = { until: 0, reason: '' };
  private disposed = false;
  private readonly trouble: RecurringFault;
  private readonly name: string;

  constructor(
    private readonly context: BrokerContext<SmsSettings>,
    private readonly ca: Buffer | undefined,
    private readonly take: (pdu: Pdu) => Promise<void>,
  ) {
    const { host, port } = context.settings.smpp;
    this.name = `The SMSC at ${host}:${port}`;
    this.trouble = new RecurringFault(
      context.log,
      context.counter('lost_links', 'Binds that failed, or were lost'),
      this.name,
    );
    this.bind();
  }

  /** Throws a `SendError` if there is no answer. */
  async request(command: string, fields: object): Promise<Pdu> {
    const left = this.pause.until - elapsed(this.context.clock);
    if (!this.bound && left <= 0) this.bind();
    try {
      if (!this.bound) throw new Error(this.pause.reason);
      return await (await this.bound).request(command, fields);
    } catch (error) {
      throw new SendError(`${this.name}: ${messageOf(error)}.`, { retry: true, after: left > 0 ? left : undefined });
    }
  }

  dispose(): void {
    this.disposed = true;
    this.pause = { until: Infinity, reason: 'the channel stopped' };
    this.timer?.dispose();
    this.link?.request('unbind').catch(() => {});
    this.link?.end(this.pause.reason);
  }

  private bind(): void {
    const { clock, settings } = this.context;
    const { bind, systemId, password = '', systemType } = settings.smpp;
    let pause = BACK_OFF.first;
    const ended = (reason: Error): void => {
      this.link = this.bound = undefined;
      if (this.disposed) return;
      this.trouble.report(reason);
      this.pause = { until: elapsed(clock) + pause, reason: reason.message };
      this.timer = clock.after(Math.max(pause, backOffDelay(BACK_OFF, this.retries++)), () => this.bind());
    };
    this.timer?.dispose();
    const link = (this.link = new SmppLink({ settings: settings.smpp, ca: this.ca, clock, take: this.take, ended }));
    const login = { system_id: systemId, password, system_type: systemType, interface_version: VERSION };
    this.bound = link.request(`bind_${bind}`, login).then(({ command_status: status }) => {
      if (status === STATUS.ok) {
        [pause, this.retries] = [0, 0];
        this.trouble.end();
      } else {
        // Carriers lock an account that keeps trying.
        pause = BACK_OFF.longest;
        link.end(`it refuses the bind: ${describeStatus(status)}`);
      }
      return link;
    });
    // `ended` has reported it.
    this.bound.catch(() => {});
  }
}
