/** Which subscriptions can have their keys in several partitions, and which events each partition then needs. */
import {
  eventNodesOf,
  partsOf,
  printExpression,
  readsTables,
  topicMatches,
  type EventNode,
  type Expression,
  type Notify,
  type Subscription,
} from '../../../sdk/internal.ts';

/** A topic filter that a subscription reads. Without `by`, all its partitions get every event there. */
export interface Reading {
  topic: string;
  by?: string[] | undefined;
}

const isField = (expression: Expression | undefined, name: string): boolean =>
  expression?.kind === 'field' && expression.path.length === 1 && expression.path[0] === name;

/** The node that an event is published at knows neither its arrival nor the tables of that moment. */
const isKnownAtOnce = (key: Expression): boolean =>
  !readsTables(key) && !partsOf(key).some((part) => part.kind === 'property' && part.name === 'time');

/** Whether a node that reads a `<notify>`'s matches gives each the key that it had. A `<field>` that repeats it may differ, as 1.5 from 1.50. */
const keepsKey = ({ by, each }: EventNode, { fields }: Notify): boolean =>
  !each && by !== '*' && by.length === 1 && isField(by[0], 'key') && !fields.some(({ name }) => name === 'key');

/**
 * For one subscription, or for all that feed each other. An event that counts for every key is kept once for all of them, and
 * an event clock must hear every match that it reads.
 */
export function canSpread(chain: Subscription[]): boolean {
  const takesByKey = (reader: Subscription, node: EventNode): boolean =>
    chain.every(
      (writer) =>
        writer === reader ||
        writer.notify.every(
          (notify) => !topicMatches(node.topic, notify.topic) || (reader.clock !== 'event' && keepsKey(node, notify)),
        ),
    );
  return chain.every((reader) =>
    eventNodesOf(reader.pattern).every((node) => node.by !== '*' && node.by.length > 0 && takesByKey(reader, node)),
  );
}

/** An event clock is moved by the events of all keys, and the items of a list have keys of their own. */
export function readingsOf({ pattern, clock }: Subscription, isSpread: boolean): Reading[] {
  const readings = eventNodesOf(pattern).map(({ topic, by, each }): Reading => {
    const isKeyed = isSpread && by !== '*' && clock !== 'event' && !each && by.every(isKnownAtOnce);
    return { topic, by: isKeyed ? by.map((part) => printExpression(part)) : undefined };
  });
  return [...new Map(readings.map((reading) => [JSON.stringify(reading), reading])).values()];
}
