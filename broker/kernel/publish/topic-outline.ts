import type { Flow } from './traffic.ts';

/** With more topics than this, branches start closed. */
const FEW_TOPICS = 60;

/** One level of a topic, or a source. It may be a topic itself, have topics beneath it, or both. */
export interface Branch {
  readonly id: string;
  readonly name: string;
  readonly depth: number;
  readonly source: string | undefined;
  /** Undefined for a source. */
  readonly topic: string | undefined;
  /** Those on its own topic; and those, with all beneath it. */
  readonly own: Flow[];
  readonly flows: Flow[];
  topicCount: number;
  children: Map<string, Branch> | undefined;
  sorted?: Branch[];
}

export interface OutlineRow {
  readonly branch: Branch;
  readonly open: boolean | undefined;
}

let byName: Intl.Collator | undefined;

function childOf(parent: Branch, name: string, source: string | undefined, topic: string | undefined): Branch {
  let child = (parent.children ??= new Map<string, Branch>()).get(name);
  if (!child) {
    const id = source === undefined ? topic! : JSON.stringify([source, topic]);
    child = { ...emptyBranch(), id, name, depth: parent.depth + 1, source, topic };
    parent.children.set(name, child);
  }
  return child;
}

function emptyBranch(): Branch {
  const place = { id: '', name: '', depth: -1, source: undefined, topic: undefined };
  return { ...place, own: [], flows: [], topicCount: 0, children: undefined };
}

/**
 * Topics as a tree, for the console. The tree is made here, and the console asks for the rows in sight, so that neither
 * end pays each second for ten thousand topics that nobody is looking at.
 */
export class TopicOutline {
  readonly root = emptyBranch();

  constructor(flows: Flow[], bySource: boolean) {
    for (const flow of flows) {
      const source = bySource ? flow.source : undefined;
      const way = [this.root];
      if (bySource) way.push(childOf(this.root, flow.source, source, undefined));
      let end = -1;
      for (const name of flow.topic.split('/')) {
        end += name.length + 1;
        way.push(childOf(way.at(-1)!, name, source, flow.topic.slice(0, end)));
      }
      const isNew = way.at(-1)!.own.push(flow) === 1;
      for (const branch of way) {
        branch.flows.push(flow);
        if (isNew) branch.topicCount++;
      }
    }
  }

  /** All the rows that are not inside a closed branch. `chosen` says which the user has opened or closed. */
  rows(chosen: ReadonlyMap<string, boolean>, searching: boolean): OutlineRow[] {
    const rows: OutlineRow[] = [];
    const usual = searching || this.root.topicCount <= FEW_TOPICS;
    const visit = (parent: Branch): void => {
      const { compare } = (byName ??= new Intl.Collator('en', { numeric: true }));
      parent.sorted ??= [...parent.children!.values()].sort((a, b) => compare(a.name, b.name));
      for (const branch of parent.sorted) {
        const open = branch.children && (chosen.get(branch.id) ?? usual);
        rows.push({ branch, open });
        if (open) visit(branch);
      }
    };
    if (this.root.children) visit(this.root);
    return rows;
  }
}
