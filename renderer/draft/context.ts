import { createContext, use, useMemo } from 'react';
import type { FieldSamples } from '../../broker/features/analysis/api/index.ts';
import { topicFilterFault, type Element, type Problem, type Vocabulary } from '../../engine/language/index.ts';
import { usePoll } from '../connection/calls.ts';
import { readyId, useSource } from './backtest-source.ts';
import { filtersIn } from './edits.ts';
import { useSettled } from './problems.ts';

const MAX_FILTERS = 20;

/** What every part of the composer reads beside the draft. */
export interface ComposerState {
  vocabulary: Vocabulary;
  /** By the topic filters of the draft: their fields in the data that it is tried on. */
  fields: ReadonlyMap<string, FieldSamples[]>;
  problems: Problem[];
}

export const ComposerContext = createContext<ComposerState | undefined>(undefined);

export const useComposer = (): ComposerState => use(ComposerContext)!;

export function useFields(root: Element): ComposerState['fields'] {
  const file = useSource((source) => readyId(source.file));
  const filters = [...new Set(filtersIn(root))].filter((filter) => !topicFilterFault(filter)).slice(0, MAX_FILTERS);
  const topics = JSON.parse(useSettled(JSON.stringify(filters))) as string[];
  const { data } = usePoll('fields.list', { topics, file }, file ? Infinity : 5000);
  return useMemo(() => new Map(data?.map(({ topic, fields }) => [topic, fields])), [data]);
}
