import {
  elapsed,
  InputError,
  SendError,
  decodeBody,
  isRecord,
  messageOf,
  parseDuration,
  parseJson,
  plural,
  type Clock,
  type Data,
} from '../../../../sdk/internal.ts';
import type { HttpClient } from '../../../../sdk/node/http-client.ts';
import { RecipientChange } from '../api/index.ts';
import type { Channels } from './addresses.ts';
import type { Business, Group } from './business.ts';
import { newPerson, type Person } from './person.ts';

const MAX_PAGE_BYTES = 16 * 2 ** 20;
const MAX_PAGES = 10_000;
const MAX_REMARKS = 10;
/** So that in a storm each match does not wait for its own time-out. */
const REST_AFTER_FAILURE = 5000;

/** An id stands for a recipient who is kept here. */
export interface LookedUp {
  members: Map<string, Person | undefined>;
  remarks: string[];
  time: number;
}

const Member = RecipientChange.pick({ name: true, addresses: true, use: true, zone: true, quiet: true }).strip();

function readPage(body: Buffer, host: string): { members: Data[]; next?: Data } {
  let page: Data;
  try {
    page = parseJson(decodeBody(body));
  } catch (error) {
    throw new InputError(`${host} did not answer with JSON: ${messageOf(error)}.`);
  }
  if (Array.isArray(page)) return { members: page };
  if (isRecord(page) && Array.isArray(page.members)) return { members: page.members, next: page.next };
  throw new InputError(`The answer of ${host} has no list of members. Answer {"members": [...]}.`);
}

/** Asks a business's own system who is in a group, and remembers the answer. */
export class GroupLookup {
  /** A group that is changed is a new object, so its answer goes with the old one. */
  private readonly answers = new WeakMap<Group, LookedUp>();
  private readonly failures = new WeakMap<Group, { until: number; error: unknown }>();
  /** In a cluster several shards may ask at once. */
  private readonly underWay = new WeakMap<Group, Promise<LookedUp>>();
  private client: HttpClient | undefined;
  private disposed = false;

  constructor(
    private readonly clock: Clock,
    private readonly channels: Channels,
  ) {}

  /** While the system is down its last answer is used, since an old list is better than telling nobody. */
  members(business: Business, group: Group, onFailure: (error: unknown) => void): Promise<LookedUp> {
    const { underWay } = this;
    if (!underWay.has(group))
      underWay.set(
        group,
        this.renew(business, group, onFailure).finally(() => underWay.delete(group)),
      );
    return underWay.get(group)!;
  }

  async ask(business: Business, group: Group): Promise<LookedUp> {
    const { HttpClient, accepted } = await import('../../../../sdk/node/http-client.ts');
    if (this.disposed) throw new SendError('The broker is stopping.', { retry: true });
    const client = (this.client ??= new HttpClient(this.clock));
    const first = new URL(group.url!);
    const headers = { accept: 'application/json', ...(group.token && { authorization: `Bearer ${group.token}` }) };
    const answer: LookedUp = { members: new Map(), remarks: [], time: 0 };
    let count = 0;
    for (let url = first, pages = 1; ; pages++) {
      const { body } = accepted(
        await client.request({ url: url.href, trusted: group.trusted, headers, maxBytes: MAX_PAGE_BYTES }),
      );
      const { members, next } = readPage(body, first.host);
      for (const member of members) this.take(business, answer, member, ++count);
      if (count > business.recipients.spec.max || pages > MAX_PAGES)
        throw new InputError(
          `A group can have ${plural(business.recipients.spec.max, 'member')} on ${plural(MAX_PAGES, 'page')} at most.`,
        );
      if (typeof next !== 'string' || next === '') break;
      url = new URL(next, url);
      if (url.origin !== first.origin)
        throw new InputError(`The next page is not on ${first.origin}. Keep all pages there.`);
    }
    this.answers.set(group, Object.assign(answer, { time: elapsed(this.clock) }));
    return answer;
  }

  async dispose(): Promise<void> {
    this.disposed = true;
    await this.client?.dispose();
  }

  private async renew(business: Business, group: Group, onFailure: (error: unknown) => void): Promise<LookedUp> {
    const last = this.answers.get(group);
    if (last && elapsed(this.clock) - last.time < parseDuration(group.keepFor)) return last;
    let failure = this.failures.get(group);
    try {
      if (!failure || failure.until <= elapsed(this.clock)) return await this.ask(business, group);
    } catch (error) {
      const wait = Math.max(REST_AFTER_FAILURE, (error instanceof SendError && error.after) || 0);
      this.failures.set(group, (failure = { until: elapsed(this.clock) + wait, error }));
      onFailure(error);
    }
    if (last) return last;
    throw failure.error;
  }

  private take(business: Business, { members, remarks }: LookedUp, member: Data, ordinal: number): void {
    try {
      const given = isRecord(member) ? member.id : member;
      if (given === undefined || typeof given === 'object' || typeof given === 'boolean')
        throw new InputError('It has no id.');
      const id = String(given).slice(0, 200);
      const own = isRecord(member) ? this.read(id, member) : undefined;
      members.set(id, own ?? (business.recipients.get(id), undefined));
    } catch (error) {
      if (remarks.length < MAX_REMARKS) remarks.push(`Member ${ordinal} is left out. ${messageOf(error)}`);
    }
  }

  /** Undefined if it has no address. None is trusted: whoever runs that system is no admin here. */
  private read(id: string, member: Record<string, Data>): Person | undefined {
    const { data, error } = Member.safeParse(member);
    if (error) throw new InputError(`${error.issues[0]!.path.join('.')} is wrong: ${error.issues[0]!.message}.`);
    const { names } = this.channels;
    const short = Object.entries(member).flatMap(([channel, to]) =>
      names.includes(channel) && typeof to === 'string' && to ? { channel, to } : [],
    );
    const addresses = this.channels.readAll([...(data.addresses ?? []), ...short], [], false);
    return addresses.length ? { ...newPerson(id), ...data, addresses } : undefined;
  }
}
