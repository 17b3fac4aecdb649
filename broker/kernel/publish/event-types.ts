import {
  EventType,
  InputError,
  NotFoundError,
  TocsinEvent,
  TopicTree,
  quote,
  topicFilterFault,
  z,
  type Advertisement,
  type DeclaredField,
  type EventInit,
  type EventOrigin,
  type Precondition,
} from '../../../sdk/internal.ts';
import type { Collection, Collections } from '../store/collection.ts';
import { refuseIfStale } from '../store/revision.ts';
import { findMisfit } from './field-types.ts';

export const OWN_TOPICS = '$tocsin/';
/** Publishing `{topic, fields}` on these is how a client of any protocol advertises and withdraws. */
const ADVERTISING_TOPICS = [`${OWN_TOPICS}advertise`, `${OWN_TOPICS}withdraw`];
export const isAdvertisement = (topic: string): boolean =>
  topic.startsWith(OWN_TOPICS) && ADVERTISING_TOPICS.includes(topic);
/** On each event that an action publishes. As a header it crosses links and bridges, and comes back over them. */
export const TRAIL_HEADER = 'tocsin-trail';

const MAX_DECLARATIONS = 10_000;

/** A declared type binds every source, and an advertisement only its own. */
export type Declaration = EventType & Partial<Pick<Advertisement, 'source'>>;

/**
 * Anyone can give any source's name. So what an account advertises on a topic that it may not read binds only that
 * account's own events, and stands under this name.
 */
export const sourceAs = (source: string, account: string): string => `${source} as ${account}`;

type Index = TopicTree<Map<string | undefined, Declaration>>;

const keyOf = (topic: string, source: string | undefined): string => JSON.stringify([topic, source]);

/** The declared types and the advertisements. They hold whatever the format or the protocol of an event. */
export class EventTypes {
  private constructor(
    private readonly declarations: Collection<Declaration>,
    private readonly byTopic: Index,
    private readonly origin: EventOrigin,
  ) {}

  static async load(collections: Collections, origin: EventOrigin): Promise<EventTypes> {
    const byTopic: Index = new TopicTree();
    const declarations = await collections.open<Declaration>({
      ...{ name: 'types', noun: 'declaration', max: MAX_DECLARATIONS },
      index(_key, declaration, old) {
        const changed = declaration ?? old;
        if (!changed) return;
        const bySource = byTopic.get(changed.topic) ?? new Map<string | undefined, Declaration>();
        if (declaration) bySource.set(changed.source, declaration);
        else bySource.delete(changed.source);
        if (bySource.size) byTopic.set(changed.topic, bySource);
        else byTopic.delete(changed.topic);
      },
    });
    return new EventTypes(declarations, byTopic, origin);
  }

  all(): Declaration[] {
    return [...this.declarations.values()];
  }

  /** The fields that bind every source on this topic. */
  declaredFor(topic: string): DeclaredField[] {
    return this.byTopic.match(topic).flatMap((bySource) => bySource.get(undefined)?.fields ?? []);
  }

  revisionOf({ topic, source }: Pick<Declaration, 'topic' | 'source'>): string {
    return this.declarations.revisionOf(keyOf(topic, source));
  }

  put(declaration: Declaration, ifRevision?: Precondition): void {
    const { topic, source } = declaration;
    const fault = topicFilterFault(topic);
    if (fault) throw new InputError(`The topic ${quote(topic)} ${fault}.`);
    this.refuseIfStale(topic, source, ifRevision);
    this.declarations.put(keyOf(topic, source), declaration);
  }

  delete(topic: string, source?: string, ifRevision?: Precondition): void {
    if (!this.declarations.find(keyOf(topic, source))) {
      throw new NotFoundError(
        source === undefined
          ? `No type is declared for ${quote(topic)}.`
          : `${quote(source)} has not advertised ${quote(topic)}.`,
      );
    }
    this.refuseIfStale(topic, source, ifRevision);
    this.declarations.delete(keyOf(topic, source));
  }

  /** Carries out an event on one of the advertising topics. `vet` may refuse the topic that it names. */
  obey(event: TocsinEvent, vet: (topic: string) => void): void {
    const { data, error } = EventType.safeParse(event.data);
    if (error) throw new InputError(`The body must be JSON such as {"topic":"plant/temp"}: ${z.prettifyError(error)}`);
    vet(data.topic);
    if (event.topic === ADVERTISING_TOPICS[0]) this.put({ ...data, source: event.source });
    else this.delete(data.topic, event.source);
  }

  /** Only an event whose topic has declared fields is read at all. */
  check(init: EventInit, source: string, account: string): void {
    // An empty retained event is no value, but the clearing of one.
    if (this.byTopic.isEmpty || (init.retained && init.body?.length === 0)) return;
    let event: TocsinEvent | undefined;
    for (const bySource of this.byTopic.match(init.topic)) {
      for (const declaration of [undefined, source, sourceAs(source, account)].map((each) => bySource.get(each))) {
        if (!declaration?.fields.length) continue;
        const misfit = findMisfit((event ??= new TocsinEvent(init, 0, 0, source, this.origin)), declaration.fields);
        const what = declaration.source === undefined ? 'the type declared' : 'what its source advertised';
        if (misfit) throw new InputError(`The event does not fit ${what} for ${quote(declaration.topic)}: ${misfit}.`);
      }
    }
  }

  /** The collection's own refusal would name it by its key, which is JSON. */
  private refuseIfStale(topic: string, source: string | undefined, expected: Precondition | undefined): void {
    const present = (): string | undefined =>
      this.declarations.find(keyOf(topic, source)) && this.revisionOf({ topic, source });
    refuseIfStale('type of', topic, expected, present);
  }
}
