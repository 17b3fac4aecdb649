import { parseDuration, type Element } from '../../engine/language/index.ts';
import { isPattern } from './edits.ts';

/** The tags that are wrong until they have run for as long as they look back. */
const LOOKING_BACK = ['window', 'silence'];

function durationOf(text = ''): number {
  try {
    return parseDuration(text);
  } catch {
    return 0;
  }
}

/** In milliseconds: how far back the events lie that can count towards a match now. */
export function lookBackOf({ attributes, children }: Element): number {
  const own = durationOf(attributes.over ?? attributes.for ?? attributes.within ?? attributes.lateness);
  return own + Math.max(0, ...children.filter(isPattern).map(lookBackOf));
}

export const needsWarmUp = ({ tag, children }: Element): boolean =>
  LOOKING_BACK.includes(tag) || children.some(needsWarmUp);
