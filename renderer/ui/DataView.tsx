import type { ReactNode } from 'react';
import { stringifyJson, type Data } from '../../broker/language/index.ts';
import type { Tone } from './controls.tsx';

const LONGEST_COLOURED = 20_000;
const LONGEST_SHOWN = 200_000;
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

export function TextView({ text }: { text: string }): ReactNode {
  const rest = text.length - LONGEST_SHOWN;
  return (
    <pre className="code">
      {text.slice(0, LONGEST_SHOWN)}
      {rest > 0 && <em className="muted">… and {rest.toLocaleString('en')} more characters</em>}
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
