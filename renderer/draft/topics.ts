import type { TopicInfo } from '../../sdk/api/index.ts';
import { call, usePoll } from '../connection/calls.ts';
import { readyId, useSource, type DataFile } from './backtest-source.ts';

/** One more is asked for, to know that there are others. The broker searches, so the console never holds them all. */
export const MOST_TOPICS = 500;

export type Topic = Pick<TopicInfo, 'topic' | 'count'> & Partial<TopicInfo> & { inFile?: true };

function ofFile(file: DataFile | undefined, search: string): Topic[] {
  const topics = readyId(file) ? file!.read!.topics : [];
  return topics
    .filter(({ topic }) => topic.toLowerCase().includes(search.toLowerCase()))
    .map((each) => ({ ...each, inFile: true }));
}

/** The topics with `search` in them: those of the backtest's file, and then the live ones. */
export function useTopics(search: string): { topics?: Topic[]; more: boolean; error?: string } {
  const file = useSource((source) => source.file);
  const { data, error } = usePoll('topics.list', { search, limit: MOST_TOPICS + 1 }, 3000);
  return {
    topics: data && [...ofFile(file, search), ...data.slice(0, MOST_TOPICS)],
    more: (data?.length ?? 0) > MOST_TOPICS,
    error,
  };
}

export async function findTopics(search: string, limit = MOST_TOPICS): Promise<string[]> {
  const live = await call('topics.list', { search, limit });
  return [...new Set([...ofFile(useSource.getState().file, search), ...live].map(({ topic }) => topic))];
}
