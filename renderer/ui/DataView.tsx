import { useMemo, useState, type ReactNode } from 'react';
import { plural, stringifyJson, type Data } from '../../engine/language/index.ts';
import type { Tone } from './controls.tsx';

const LONGEST_COLOURED = 20_000;
const PART = 20_000;
const JSON_TOKEN = /("[^"\\]*(?:\\.[^"\\]*)*":?|-?\d[\d.e+-]*|true|false|null)/;

function toneOf(token: string): Tone {
  if (token.endsWith(':')) return 'plain';
  return token.startsWith('"') ? 'event' : 'accent';
}

/** A body on one line, perhaps cut short. A JSON object loses its outer braces and the quotes around its names. */
export function Preview({ text }: { text: string }): ReactNode {
  if (!text.startsWith('{"')) return <code className="preview">{text}</code>;
  const parts = text.replace(/^\{|\}$/g, '').split(JSON_TOKEN);
  return (
    <code className="preview">
      {parts.map((part, index) => {
        if (index % 2 === 0) return part.replace(/^, ?$/, ' ');
        return part.endsWith(':') ? <span key={index}>{part.slice(1, -2)}:</span> : part;
      })}
    </code>
  );
}

interface PartsProps {
  length: number;
  unit: string;
  /** How many units a part has. */
  size: number;
  textOf: (from: number, to: number) => string;
  className: string;
}

/** Something long is shown a part at a time, since laying out a megabyte would stall the window. */
export function InParts({ length, unit, size, textOf, className }: PartsProps): ReactNode {
  const [count, setCount] = useState(1);
  const rest = length - count * size;
  return (
    <pre className={`code ${className}`}>
      {Array.from({ length: Math.min(count, Math.ceil(length / size)) }, (_part, index) =>
        textOf(index * size, (index + 1) * size),
      )}
      {rest > 0 && (
        // Twice as much each time, so that the end of a megabyte is a few clicks away.
        <button type="button" className="link more" onClick={() => setCount(2 * count)}>
          Show more: {plural(rest, unit)} left
        </button>
      )}
    </pre>
  );
}

export function TextView({ text, className = '' }: { text: string; className?: string }): ReactNode {
  const textOf = (from: number, to: number): string => text.slice(from, to);
  return <InParts length={text.length} unit="character" size={PART} {...{ textOf, className }} />;
}

/** Data as indented JSON, with every digit of a 64-bit number. */
export function DataView({ data }: { data: Data }): ReactNode {
  const text = useMemo(() => stringifyJson(data, 2), [data]);
  if (text.length > LONGEST_COLOURED) return <TextView text={text} />;
  return (
    <pre className="code">
      {text.split(JSON_TOKEN).map((part, index) =>
        index % 2 ? (
          <span key={index} data-tone={toneOf(part)}>
            {part}
          </span>
        ) : (
          part
        ),
      )}
    </pre>
  );
}
