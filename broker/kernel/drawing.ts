/** What a feature says to put its things on the map. */
import { partsOf, type Api, type Expression, type Principal } from '../../sdk/internal.ts';
import type { Rights } from './interact/rights.ts';

/** Who looks at the map. Nothing may be drawn that their own calls would hide. */
export interface Viewer {
  principal: Principal;
  rights: Rights;
  /** Their own calls, which in a cluster answer for all its nodes. */
  api: Api;
  /** Whose people they ask for, if not their own. */
  business: string | undefined;
}

/** What is known of a node. Several features may each know a part. */
export interface NodeFacts {
  note?: string | undefined;
  /** What is wrong with it. */
  fault?: string | false | undefined;
  rate?: number | undefined;
  alarms?: number | undefined;
  isOff?: boolean | undefined;
}

/**
 * An edge points the way that events go, which is not always the way of need. The far end depends on what `feeds` or `inhibits`
 * it. The near end depends on what it `uses`. Where one `tells` another, each depends on the other.
 */
export type Relation = 'feeds' | 'inhibits' | 'tells' | 'uses';

/** A node's id is `kind:name`. An edge or a fact about a node that nobody draws is left out. */
export type Stroke =
  | (NodeFacts & {
      node: string;
      /** The events of the source that has its id are its own. */
      isSource?: boolean;
      /** So much needs it that it is shown only when it is at fault, or beside what is chosen. */
      isBackstage?: boolean;
    })
  | (NodeFacts & { about: string })
  /** About a source of events, or the node that is that source. */
  | (NodeFacts & { source: string })
  /** Something names this node. If nobody draws it, it is shown with this fault. */
  | { expected: string; fault: string }
  /** `from` may be `kind:*`, for every node of that kind. */
  | { from: string; to: string; how: Relation }
  /** With `onlyIfRead`, its topic is left out unless something reads it. */
  | { from: string; publishes: string; onlyIfRead?: boolean }
  | { to: string; reads: string };

/** A table whose name is computed may be any. */
export function* drawLookups(reader: string, expressions: Expression[]): Generator<Stroke> {
  for (const part of expressions.flatMap(partsOf)) {
    const [name] = part.kind === 'call' && part.name === 'lookup' ? part.args : [];
    if (!name) continue;
    const from = `table:${name.kind === 'literal' ? String(name.value) : '*'}`;
    if (name.kind === 'literal') yield { expected: from, fault: 'There is no such table, so looking in it gives NULL' };
    yield { from, to: reader, how: 'feeds' };
  }
}
