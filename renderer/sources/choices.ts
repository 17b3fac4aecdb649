import { useMemo } from 'react';
import { messageOf } from '../../sdk/api/index.ts';
import { parseCondition } from '../../engine/language/index.ts';
import { changeQuery, navigate, useQuery, type Step } from '../navigation/route.ts';
import { rangeIn, type Range } from '../ui/range.ts';

/** Which events a list, a chart or an export is of. */
export interface EventChoice extends Range {
  topic: string;
  source?: string;
  when?: string;
}

export function faultOf(condition: string): string | undefined {
  try {
    if (condition.trim()) parseCondition(condition);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

/** What the address names. */
export function useChoice(): EventChoice {
  const query = useQuery();
  return useMemo(() => {
    const { topic = '#', source, when } = query;
    return { topic, source, when, ...rangeIn(query) };
  }, [query]);
}

/** What is chosen on one chart means nothing on the next. */
const NO_CHART_CHOICES = { by: undefined, above: undefined, below: undefined, for: undefined };

export function chooseTopic(topic: string, source?: string, step?: Step): void {
  changeQuery({ topic: topic === '#' ? undefined : topic, source, chart: undefined, ...NO_CHART_CHOICES }, step);
}

export const chooseRange = ({ from, to }: Range): void => changeQuery({ from, to });

export const chooseChart = (chart: string | undefined): void => changeQuery({ chart, ...NO_CHART_CHOICES });

/** Opens Sources on a topic, from another view. */
export function showTopic(topic: string, chart?: string, { when, from }: Partial<EventChoice> = {}): void {
  navigate('sources', { topic, when, from, chart });
}
