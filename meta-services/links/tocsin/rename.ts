import {
  InputError,
  compileExpression,
  parseExpression,
  quote,
  toText,
  topicFault,
  type Environment,
  type TocsinEvent,
} from '../../../sdk/internal.ts';

type Part = (event: TocsinEvent) => string;

function compileGap(gap: string, environment: Environment): Part {
  const [, level, rest] = /^([1-9]\d*)(\+)?$/.exec(gap) ?? [];
  const read = level
    ? ({ topic }: TocsinEvent) => {
        const levels = topic.split('/').slice(Number(level) - 1, rest ? undefined : Number(level));
        return levels.length ? levels.join('/') : null;
      }
    : compileExpression(parseExpression(gap), environment);
  return (event) => {
    const value = read(event);
    if (value === null) throw new InputError(`An event on ${event.topic} has nothing for {${gap}}.`);
    // What a publisher wrote fills one level, and cannot lead into another branch.
    return level || gap === '$topic' ? toText(value) : toText(value).replace(/[/+#\0]/g, '_');
  };
}

/** A topic with gaps in braces. Both it and its result throw an `InputError`. */
export function compileRename(template: string, environment: Environment = {}): Part {
  const pieces = template.split(/\{([^{}]*)\}/);
  const shape = pieces.map((piece, index) => (index % 2 ? 'x' : piece)).join('');
  if (/[{}]/.test(shape)) throw new InputError('A brace has no partner. Write a topic such as site/{$topic}');
  const sound = (topic: string): string => {
    const fault = topic.startsWith('$') ? "starts with $, as only the broker's own do" : topicFault(topic);
    if (fault) throw new InputError(`The topic ${quote(topic)} ${fault}.`);
    return topic;
  };
  sound(shape);
  const parts = pieces.map((piece, index) => (index % 2 ? compileGap(piece.trim(), environment) : () => piece));
  return (event) => sound(parts.map((part) => part(event)).join(''));
}
