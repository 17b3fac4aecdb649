import { filterCovers, filtersOverlap, topicMatches } from '../../../engine/language/topic.ts';

export interface Rule {
  /** A topic filter, or empty for the rule of all other topics. */
  topic: string;
  /** Milliseconds. With 0, an event stays only while a recovery needs it. */
  maxAge: number;
  /** On disk. */
  maxBytes: number;
}

/** For how long events are kept. */
export interface Retention {
  usual: Rule;
  rules: Rule[];
}

/**
 * Begins the topics of the broker's own notes in the log. Nobody can publish on them or name them in a filter.
 * The last level of each is for how many milliseconds it is kept.
 */
export const MARKS = '$#/';

export const ageOfMark = (topic: string): number => Number(topic.slice(topic.lastIndexOf('/') + 1));

/** Most rules differ from most topics in their first letter, which is far cheaper to see. */
const mayCover = (filter: string, topic: string): boolean => filter[0] === topic[0] || '+#'.includes(filter[0]!);

/** The narrowest rule that covers the topic. Of several, the one that keeps it longest. */
export function ruleFor({ usual, rules }: Retention, topic: string): Rule {
  const covering = rules.filter((rule) => mayCover(rule.topic, topic) && topicMatches(rule.topic, topic));
  if (!covering.length) return usual;
  const narrowest = covering.filter(
    (rule) => !covering.some((it) => it !== rule && filterCovers(rule.topic, it.topic)),
  );
  return narrowest.sort((a, b) => b.maxAge - a.maxAge)[0]!;
}

/** For how long all the events on these topic filters are kept. */
export function shortestAge(retention: Retention, filters: readonly string[]): number {
  const within = retention.rules.filter(({ topic }) =>
    filters.some((filter) => filtersOverlap(topic, filter) && !filterCovers(topic, filter)),
  );
  return Math.min(...[...within, ...filters.map((filter) => ruleFor(retention, filter))].map(({ maxAge }) => maxAge));
}

export const longestAge = ({ usual, rules }: Retention): number =>
  Math.max(...[usual, ...rules].map((it) => it.maxAge));
