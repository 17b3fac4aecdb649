import { useState, type ReactNode } from 'react';
import { stringifyJson, type Data } from '../../broker/language/index.ts';
import type { Tone } from './controls.tsx';

const LONGEST_COLOURED = 20_000;
const PART = 50_000;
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

/** A long text is shown a part at a time, since laying out a megabyte would stall the window. */
export function TextView({ text, className = '' }: { text: string; className?: string }): ReactNode {
  const [count, setCount] = useState(1);
  const rest = text.length - count * PART;
  const parts = Array.from({ length: Math.min(count, Math.ceil(text.length / PART)) }, (_part, index) =>
    text.slice(index * PART, (index + 1) * PART),
  );
  return (
    <pre className={`code ${className}`}>
      {parts}
      {rest > 0 && (
        <button type="button" className="link more" onClick={() => setCount(count + 1)}>
          Show more: {rest.toLocaleString('en')} characters are left
        </button>
      )}
    </pre>
  );
}

/** Data as indented JSON, with every digit of a 64-bit number. */
export function DataView({ data }: { data: Data }): ReactNode {
  const text = stringifyJson(data, 2);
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
