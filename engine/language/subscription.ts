import type { Expression } from './condition/expression.ts';
import type { Element } from './syntax/element.ts';
import type { Context } from './vocabulary.ts';

/** The least and the most, which may be Infinity. */
export type Range = [number, number];

/** An attribute's value, read as its type. A duration is in milliseconds. */
export type Setting = string | number | boolean | Range | string[] | Expression | Expression[];
export type Settings = Readonly<Record<string, Setting | undefined>>;

interface NodeBase {
  /** Its position from the root, such as `1.2.1`. Snapshots and the console name nodes by this. */
  id: string;
  /** Children before parents, left to right: the order in which equal deadlines pass. */
  index: number;
  tag: string;
  children: PatternNode[];
  element: Element;
}

export interface EventNode extends NodeBase {
  kind: 'event';
  topic: string;
  /** The part of `when` that reads only this event, which the filter tests. */
  condition?: Expression;
  /** The part of `when` that names earlier children, which is tested for each candidate. Of a place in a run, all of it. */
  correlation?: Expression;
  /** Each item of the list is an event of its own. The condition is then the items', and no filter tests it. */
  each?: { list: Expression; condition?: Expression };
  /** For a place in a run: the attributes that it has as such. */
  place?: Settings;
  /** Its own key, else the subscription's. Empty without `by`. */
  by: Expression[] | '*';
  /** Further conditions that operators bring as attributes. */
  extras: Settings;
}

export interface CombiningNode extends NodeBase {
  kind: 'seq' | 'and';
  /** Infinity when there is none. */
  within: number;
  context: Context;
  guard?: Expression;
}

export interface OrNode extends NodeBase {
  kind: 'or';
  guard?: Expression;
}

export interface NotNode extends NodeBase {
  kind: 'not';
  children: EventNode[];
}

/** A node whose tag a meta-service brought. */
export interface OperatorNode extends NodeBase {
  kind: 'operator';
  service: string;
  settings: Settings;
  guard?: Expression;
}

export type PatternNode = EventNode | CombiningNode | OrNode | NotNode | OperatorNode;

export interface Limit {
  /** Milliseconds, or a calendar day. */
  per: number | 'day';
  zone: string;
}

export interface Send {
  to: string;
  template?: string;
  /** Without it, the business of whoever stored the subscription. */
  business?: string;
  /** With this it is an escalation, made only if the alert is still open by then. */
  after?: number;
  /** It is made again this often, while the alert is open. */
  every?: number;
  urgent: boolean;
  /** For how long all matches are gathered. Without it only a storm is, and with 0 nothing. */
  digest?: number;
}

/** Worst first. */
export const SEVERITIES = ['critical', 'major', 'minor', 'info'] as const;
export type Severity = (typeof SEVERITIES)[number];

export interface Inhibit {
  /** The id of the subscription whose alarms keep people from being told. */
  by: string;
  when?: Expression;
}

export const ACTION_MOMENTS = ['match', 'cleared', 'acknowledged'] as const;
export type ActionMoment = (typeof ACTION_MOMENTS)[number];

/** A `<publish>` or a `<call>`. Its topic, path and body are Liquid. */
export type Action = { on: ActionMoment; type?: string; body: string } & (
  | { kind: 'publish'; topic: string; retain: boolean; qos: 0 | 1 | 2 }
  | { kind: 'call'; endpoint: string; method: string; path: string }
);

export interface Notify {
  /** As it was given. An alarm with none is minor. */
  severity?: Severity;
  /** Liquid. */
  title?: string;
  inhibits: Inhibit[];
  mode: string;
  topic: string;
  when?: Expression;
  ttl?: number;
  cleared: boolean;
  /** Its key and fields are open to those who may read its topic but not the events. */
  shares: boolean;
  fields: { name: string; value: Expression }[];
  limit?: Limit;
  sends: Send[];
  actions: Action[];
  /** Children whose tags meta-services brought. */
  extras: { tag: string; service: string; settings: Settings }[];
}

/** A subscription that has passed the check. */
export interface Subscription {
  id: string;
  keyed: boolean;
  /** Its whole pattern raises an alarm, and says when that is over. */
  ends: boolean;
  clock: 'arrival' | 'event';
  /** With `publisher`, a proxy that publishes all its topics runs it, and sends only the matches. */
  at: 'broker' | 'publisher';
  /** The field that times its events on the event clock, if it is not their own time. */
  time?: Expression;
  /** That of a time which names none. */
  zone?: string;
  lateness: number;
  idle: number;
  /** Unless it says otherwise. One that feeds a durable subscription is durable in any case. */
  durable: boolean;
  /** It says `durable="true"`, sends to people, acts, or keeps its matches on disk. Only a broker can run it. */
  needsDisk: boolean;
  /** The ids of the services that it is pinned to. */
  filter?: string;
  detector?: string;
  pattern: PatternNode;
  /** Every node, by `index`. */
  nodes: PatternNode[];
  /** The indexes of the `<event>` nodes that each alias stands for. */
  aliases: Map<string, number[]>;
  notify: Notify[];
  /** The ids of the services whose words it uses. */
  services: string[];
  root: Element;
}

/** The `<event>` nodes beneath a node, left to right. */
export function eventNodesOf(node: PatternNode): EventNode[] {
  return node.kind === 'event' ? [node] : node.children.flatMap(eventNodesOf);
}

/** All its conditions, keys and fields, each with the element that holds it. For those of a `<notify>`, that is the root. */
export function expressionsOf({ root, nodes, notify, time }: Subscription): [Element, Expression[]][] {
  const ofNode = (node: PatternNode): (Setting | undefined)[] => {
    if (node.kind === 'event')
      return [node.condition, node.correlation, node.by, node.each?.list, node.each?.condition];
    return node.kind === 'not' ? [] : [node.guard, ...(node.kind === 'operator' ? Object.values(node.settings) : [])];
  };
  const only = (all: (Setting | undefined)[]): Expression[] => all.flat().filter((each) => typeof each === 'object');
  return [
    ...nodes.map((node): [Element, Expression[]] => [node.element, only(ofNode(node))]),
    [
      root,
      only([
        time,
        ...notify.flatMap(({ when, fields, inhibits }) => [
          when,
          ...fields.map(({ value }) => value),
          ...inhibits.map((each) => each.when),
        ]),
      ]),
    ],
  ];
}
