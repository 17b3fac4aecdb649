import { useCallback, useMemo, type ReactNode } from 'react';
import { create } from 'zustand';
import type { EventDetail, ListedEvent } from '../../sdk/api/index.ts';
import { stringifyJson } from '../../engine/language/index.ts';
import { usePoll } from '../connection/calls.ts';
import { DataView, InParts, TextView } from '../ui/DataView.tsx';
import { Diff } from '../ui/Diff.tsx';
import { formatBytes, formatTime } from '../ui/format.ts';
import { mapped, useSliced } from '../ui/slices.ts';
import { Callout, Loading, Pending } from '../ui/states.tsx';
import { Tabs } from '../ui/Tabs.tsx';
import { firstDifference, hexDump, indentXml } from './body-text.ts';
import { isWhole } from '../../sdk/api/index.ts';
import { bytesOf } from './whole-events.ts';

const FORMS = { json: 'JSON', xml: 'XML', text: 'Text', hex: 'Hex', diff: 'Diff' };
type Form = keyof typeof FORMS;

const HEX_PART = 4096;
const HEX_COMPARED = 65_536;

/** Until the user chooses one, each body is shown in the form that suits it. */
const useForm = create<{ chosen?: Form }>(() => ({}));

const isXml = ({ body, bodyEncoding }: EventDetail): boolean => bodyEncoding === 'utf-8' && /^\s*</.test(body);

function usualForm(event: EventDetail): Form {
  if (isXml(event)) return 'xml';
  return !event.unreadable ? 'json' : event.bodyEncoding === 'base64' ? 'hex' : 'text';
}

/** Of a binary body, only so much from the offset `from` on. */
function comparable(event: EventDetail, from: number): string {
  const texts = {
    xml: () => indentXml(event.body),
    json: () => stringifyJson(event.data, 2),
    hex: () => hexDump(bytesOf(event), from, from + HEX_COMPARED),
  };
  return texts[usualForm(event) as keyof typeof texts]?.() ?? event.body;
}

/** Gives `show` the whole of an event, once it has come. */
export function Whole({ event, show }: { event: ListedEvent; show: (event: EventDetail) => ReactNode }): ReactNode {
  return isWhole(event) ? show(event) : <Fetched key={event.sequence} sequence={event.sequence} show={show} />;
}

function Fetched(props: { sequence: number; format?: string; show: (event: EventDetail) => ReactNode }): ReactNode {
  const { data, error } = usePoll('events.get', { sequence: props.sequence, format: props.format }, Infinity);
  return data ? props.show(data) : <Pending what="the body" error={error} />;
}

function BodyDiff({ before, after }: { before: EventDetail; after: EventDetail }): ReactNode {
  const isCut = [before, after].some((event) => usualForm(event) === 'hex' && event.size > HEX_COMPARED);
  const compare = useCallback(() => {
    const from = isCut ? firstDifference(bytesOf(before), bytesOf(after)) : 0;
    return mapped([before, after], (event) => comparable(event, from));
  }, [before, after, isCut]);
  const texts = useSliced(compare);
  if (!texts) return <Loading what="Comparing" />;
  return (
    <>
      {isCut && <p className="muted small">{formatBytes(HEX_COMPARED)} are compared, from the first difference on.</p>}
      <Diff before={texts[0]!} after={texts[1]!} />
    </>
  );
}

function Comparison({ event, other }: { event: EventDetail; other: ListedEvent }): ReactNode {
  const show = (whole: EventDetail): ReactNode => {
    const [before, after] = whole.sequence < event.sequence ? [whole, event] : [event, whole];
    return (
      <>
        <p className="muted small number">
          From {formatTime(before.time)} to {formatTime(after.time)}
        </p>
        <BodyDiff before={before} after={after} />
      </>
    );
  };
  return <Whole event={other} show={show} />;
}

function WithPrevious({ event }: { event: EventDetail }): ReactNode {
  const input = { topic: event.topic, before: event.sequence, limit: 1, bodies: 65_536 };
  const { data, error } = usePoll('events.list', input, Infinity);
  if (!data) return <Pending what="the previous event" error={error} />;
  const none = data.more ? data.notes.join(' ') : 'History has no earlier event on this topic.';
  if (!data.events[0]) return <p className="code muted">{none}</p>;
  return <Comparison event={event} other={data.events[0]} />;
}

function Hex({ event }: { event: EventDetail }): ReactNode {
  const bytes = useMemo(() => bytesOf(event), [event]);
  const textOf = (from: number, to: number): string => hexDump(bytes, from, to);
  return <InParts length={bytes.length} unit="byte" size={HEX_PART} textOf={textOf} className="hex" />;
}

function Body({ event, form }: { event: EventDetail; form: Exclude<Form, 'diff'> }): ReactNode {
  const text = useMemo(() => {
    if (form === 'hex' || form === 'json') return undefined;
    if (form === 'xml') return isXml(event) ? indentXml(event.body) : undefined;
    return event.bodyEncoding === 'base64' ? new TextDecoder().decode(bytesOf(event)) : event.body;
  }, [event, form]);
  if (!event.size) return <p className="code muted">The body is empty.</p>;
  if (form === 'hex') return <Hex event={event} />;
  if (text !== undefined) return <TextView text={text} className={form} />;
  if (event.unreadable) return <Callout tone="wait">{event.unreadable}</Callout>;
  if (form === 'json') return <DataView data={event.data} />;
  return <Fetched sequence={event.sequence} format="xml" show={({ body }) => <TextView text={indentXml(body)} />} />;
}

/** `other` is what the diff compares with, in place of the previous event on its topic. */
export function BodyView({ event, other }: { event: EventDetail; other?: ListedEvent }): ReactNode {
  const form = useForm().chosen ?? (other ? 'diff' : usualForm(event));
  return (
    <div className="stack tight">
      <div>
        <Tabs
          compact
          label="Show the body as"
          tabs={FORMS}
          chosen={form}
          onChoose={(chosen) => useForm.setState({ chosen })}
        />
      </div>
      {form !== 'diff' ? (
        <Body event={event} form={form} />
      ) : other ? (
        <Comparison event={event} other={other} />
      ) : (
        <WithPrevious event={event} />
      )}
    </div>
  );
}
