import { Router, type Routed } from '../../engine/detection/router.ts';
import {
  UnreadableContent,
  compileExpression,
  readWhen,
  topicMatches,
  type Disposable,
  type ProxyListener,
  type TocsinEvent,
} from '../../sdk/internal.ts';
import type { Parts } from '../parts.ts';

type Change = Parameters<ProxyListener['wanted']>[0];

/** What anyone in the broker wants of this publisher. In doubt, an event is wanted. */
export class Wants implements Disposable {
  private readonly router: Router<Routed & { unless?: string }>;
  private readonly routes = new Map<number, Disposable>();
  /** The topic filters that its wants are complete for. */
  private filtered: string[] = [];

  constructor(private readonly parts: Parts) {
    const { connection, assembler } = parts;
    this.router = new Router(assembler.services, (expression) => compileExpression(expression, {}));
    connection.on<Change>('proxy-wants', (change) => this.change(change));
    // At once, and not when its services have started: the broker has already stopped telling of any other topics.
    connection.on<{ assembly: { filtered: string[] } }>('proxy-assembly', ({ assembly }) => {
      this.filtered = assembly.filtered;
    });
    connection.on('dropped', () => (this.filtered = []));
    assembler.changed.listen(() => void [...this.router.move()]);
  }

  /** `detected` are the subscriptions that have seen it here. */
  has(event: TocsinEvent, detected: readonly string[] = []): boolean {
    if (event.retained || !this.filtered.some((filter) => topicMatches(filter, event.topic))) return true;
    if (this.router.match(event).some(({ unless }) => unless === undefined || !detected.includes(unless))) return true;
    // The broker may have an adapter that reads it, or that reads it otherwise.
    return this.parts.assembler.error !== undefined || event.content instanceof UnreadableContent;
  }

  dispose(): void {
    this.router.dispose();
  }

  private change({ reset, added, removed }: Change): void {
    const { routes, router } = this;
    for (const key of reset ? [...routes.keys()] : removed) {
      routes.get(key)?.dispose();
      routes.delete(key);
    }
    for (const { key, topic, when, unless } of added) {
      try {
        routes.set(key, router.add({ topic, condition: readWhen(when), unless }));
      } catch {
        // A newer broker may know a function that this client does not.
        routes.set(key, router.add({ topic, unless }));
      }
    }
  }
}
