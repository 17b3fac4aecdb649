import { createContext, use } from 'react';
import type { TopicInfo } from '../../broker/api/index.ts';
import type { Problem, Vocabulary } from '../../broker/language/index.ts';

/** What every part of the composer reads beside the draft. */
export interface Surroundings {
  vocabulary: Vocabulary;
  topics: TopicInfo[];
  problems: Problem[];
}

export const SurroundingsContext = createContext<Surroundings | undefined>(undefined);

export const useSurroundings = (): Surroundings => use(SurroundingsContext)!;
