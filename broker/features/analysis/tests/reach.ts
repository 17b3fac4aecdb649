import { resolve } from 'node:path';
import { labelOf } from '../../../../engine/detection/labels.ts';
import {
  elementAt,
  pathTo,
  problemAt,
  readDocument,
  type PatternNode,
  type Subscription,
} from '../../../../sdk/internal.ts';
import type { Backtest } from '../../../kernel/backtest.ts';
import type { UnreachedNode } from '../api/index.ts';
import type { Source } from './play.ts';

type Place = Pick<UnreachedNode, 'line' | 'column'> & { file: string };

/** Which nodes of the subscriptions that are tested have occurred in some test. */
export class Reach {
  private readonly subjects = new Map<
    string,
    { source: Source; subscription: Subscription; place: Place | undefined; reached: Set<number> }
  >();

  /** @param place Where it stands, if that is inside a file of tests. */
  note(source: Source, { subscriptions: [subscription], occurrences: [counts] }: Backtest, place?: Place): void {
    const name = source.file ? resolve(source.file) : source.text;
    if (!this.subjects.has(name))
      this.subjects.set(name, { source, subscription: subscription!, place, reached: new Set() });
    for (const [index, count] of counts!.entries()) if (count) this.subjects.get(name)!.reached.add(index);
  }

  get unreached(): (UnreachedNode & Pick<Source, 'file'>)[] {
    return [...this.subjects.values()].flatMap(({ source: { text, file }, subscription, place, reached }) => {
      const { document } = readDocument(text);
      function describe(node: PatternNode): UnreachedNode {
        const element = elementAt(document!.root, pathTo(node.element, subscription.root)!)!;
        const { line, column } = problemAt(document!.text, document!.spans.get(element)!.name, '');
        return { node: node.id, label: labelOf(node), line, column };
      }
      // A <not> never occurs: its events do.
      return subscription.nodes
        .toSorted((a, b) => a.id.localeCompare(b.id, 'en', { numeric: true }))
        .flatMap((node) =>
          node.kind === 'not' || reached.has(node.index) ? [] : { file, ...describe(node), ...place },
        );
    });
  }
}
