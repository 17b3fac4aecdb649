import { filterCovers, printExpression, stringifyJson, type NodeState, type Subscription } from '../contracts/index.ts';
import { topicsReadBy } from './graph.ts';
import type { Key } from './keys.ts';
import type { Run } from './run.ts';

/** Tells from the state of a run's root whether it has raised an alarm that has not ended. */
export function raisedTestOf({ detection: { pattern } }: Run): (state: Pick<NodeState, 'memory'>) => boolean {
  const rule = pattern.operators.find(({ index }) => index === pattern.root.index)?.rule;
  return ({ memory }) => rule?.isRaised?.(memory) ?? false;
}

/** The keys that are raised, of all that it holds or only `among` those. */
export function raisedKeysOf(run: Run, among?: Key[]): Key[] {
  const { holdings, pattern } = run.detection;
  const { table, machine } = holdings;
  const isRaised = raisedTestOf(run);
  // Nothing has occurred under a key that is still on a tape.
  return (among?.flatMap((key) => table.get(key) ?? []) ?? table.all())
    .filter(({ state }) => state !== undefined && isRaised(machine!.save(state)[pattern.root.index] ?? {}))
    .map(({ key }) => key);
}

const keysOf = ({ nodes }: Subscription): string[] =>
  [...new Set(nodes.flatMap((node) => (node.kind === 'event' ? stringifyJson(node.by) : [])))].sort();

export const haveSameKeys = (a: Subscription, b: Subscription): boolean => keysOf(a).join() === keysOf(b).join();

const conditionsOf = ({ nodes }: Subscription): string[] =>
  nodes.flatMap((node) =>
    node.kind === 'event'
      ? [node.condition, node.each?.list, node.each?.condition].flatMap((each) => (each ? printExpression(each) : []))
      : [],
  );

/** Whether an edit leaves a subscription watching the same things in the same way, so that its alarms go on. */
export function keepsAlarms(from: Subscription, to: Subscription): boolean {
  const stillReads = topicsReadBy(from).every((old) => topicsReadBy(to).some((topic) => filterCovers(topic, old)));
  // A new condition may shut a key out, and then no event would ever end its alarm.
  const stillHears = conditionsOf(to).every((condition) => conditionsOf(from).includes(condition));
  return (
    stillHears &&
    from.ends &&
    to.ends &&
    from.pattern.tag === to.pattern.tag &&
    from.clock === to.clock &&
    haveSameKeys(from, to) &&
    stillReads
  );
}
