import { create } from 'zustand';
import { navigate } from '../navigation/route.ts';
import type { Range } from '../ui/range.ts';

/** Which events a list, a chart or an export is of. */
export interface EventChoice extends Range {
  topic: string;
  source?: string;
  when?: string;
}

interface Choices extends EventChoice {
  /** `when` is the last thing typed that was a condition. */
  typed: string;
  /** The field that is charted. */
  charted?: string;
  search: string;
  bySource: boolean;
  /** The branches of the tree that the user has opened or closed. */
  toggled: ReadonlyMap<string, boolean>;
}

/** What is still there after a visit to another view. */
export const useChoices = create<Choices>(() => ({
  topic: '#',
  typed: '',
  search: '',
  bySource: false,
  toggled: new Map(),
}));

export function chooseTopic(topic: string, source?: string): void {
  useChoices.setState({ topic, source, charted: undefined });
}

/** Opens Sources on a topic, from another view. */
export function showTopic(topic: string, charted?: string, { when, from }: Partial<EventChoice> = {}): void {
  const levels = topic.split('/');
  const above = levels.map((_level, depth) => [levels.slice(0, depth).join('/'), true] as const).slice(1);
  useChoices.setState(({ toggled }) => ({
    ...{ topic, charted, source: undefined, typed: when ?? '', when, bySource: false },
    ...{ from, to: undefined },
    toggled: new Map([...toggled, ...above]),
  }));
  navigate('sources');
}
