import type { TopicInfo } from '../../broker/api/index.ts';

/** Above this many topics, branches start closed. */
const FEW_TOPICS = 60;

/** One level of a topic. It may be a topic itself, have topics beneath it, or both. */
export interface Branch {
  name: string;
  path: string;
  depth: number;
  own?: TopicInfo;
  /** These three cover its own topic and all beneath it. */
  rate: number;
  topicCount: number;
  simulated: boolean;
  children: Map<string, Branch>;
}

export interface TopicRow extends Branch {
  open: boolean;
}

const byName = new Intl.Collator('en', { numeric: true });

function grow(topics: TopicInfo[]): Map<string, Branch> {
  const top = new Map<string, Branch>();
  for (const info of topics) {
    const levels = info.topic.split('/');
    let siblings = top;
    for (const [depth, name] of levels.entries()) {
      let branch = siblings.get(name);
      if (!branch) {
        const path = levels.slice(0, depth + 1).join('/');
        branch = { name, path, depth, rate: 0, topicCount: 0, simulated: true, children: new Map() };
        siblings.set(name, branch);
      }
      branch.rate += info.rate;
      branch.topicCount++;
      branch.simulated &&= info.simulated;
      if (depth === levels.length - 1) branch.own = info;
      siblings = branch.children;
    }
  }
  return top;
}

/** The rows of the topic tree that are in sight. `opened` has the branches that the user has opened or closed. */
export function topicRows(topics: TopicInfo[], search: string, opened: ReadonlyMap<string, boolean>): TopicRow[] {
  const wanted = search.trim().toLowerCase();
  const found = topics.filter(({ topic }) => topic.toLowerCase().includes(wanted));
  const rowsOf = (branches: Map<string, Branch>): TopicRow[] =>
    [...branches.values()]
      .sort((a, b) => byName.compare(a.name, b.name))
      .flatMap((branch) => {
        const open = wanted !== '' || (opened.get(branch.path) ?? found.length <= FEW_TOPICS);
        return [{ ...branch, open }, ...(open ? rowsOf(branch.children) : [])];
      });
  return rowsOf(grow(found));
}

/** The topic filter that covers a row. */
export function filterOf({ path, children }: Branch): string {
  return children.size ? `${path}/#` : path;
}
