import { useState, type ReactNode } from 'react';
import { TextField } from './controls.tsx';
import { Dialog } from './Dialog.tsx';
import { PRESETS, isoOf, startOf, type Range } from './range.ts';

const TIME = { hour: '2-digit', minute: '2-digit', hourCycle: 'h23' } as const;
const brief = new Intl.DateTimeFormat('en-GB', { day: 'numeric', month: 'short', year: 'numeric', ...TIME });

/** As a `datetime-local` box holds it. */
const localOf = (time: number): string => isoOf(time - new Date(time).getTimezoneOffset() * 60_000).slice(0, 19);

interface Props {
  range: Range;
  /** What to call no range at all. */
  usual: string;
  /** By the broker's clock. */
  now: () => number;
  onChoose: (range: Range) => void;
}

function ExactDialog({ range, now, onChoose, onClose }: Omit<Props, 'usual'> & { onClose: () => void }): ReactNode {
  const [from, setFrom] = useState(() => localOf(startOf(range.from ?? '1h', now())));
  const [to, setTo] = useState(range.to ? localOf(Date.parse(range.to)) : '');
  function choose(): void {
    const [start, end] = [Date.parse(from), to ? Date.parse(to) : now()];
    if (start >= end) throw new Error(to ? 'From must be before To.' : 'From must be in the past.');
    onChoose({ from: isoOf(start), to: to ? isoOf(end) : undefined });
    onClose();
  }
  const box = { type: 'datetime-local', step: 1, max: '9999-12-31T23:59:59' };
  return (
    <Dialog title="Exact times" action="Apply" onSubmit={choose} onCancel={onClose}>
      <div className="form-grid">
        <TextField {...box} label="From" hint="In this computer's zone." required value={from} onText={setFrom} />
        <TextField {...box} label="To" hint="If empty, up to now." value={to} onText={setTo} />
      </div>
    </Dialog>
  );
}

export function RangeChoice({ usual, ...props }: Props): ReactNode {
  const { from = '', to } = props.range;
  const [isOpen, setOpen] = useState(false);
  const start = from && !(from in PRESETS) && new Date(from);
  const exact = start && (to ? brief.formatRange(start, new Date(to)) : `Since ${brief.format(start)}`);
  return (
    <>
      <select
        className="range"
        aria-label="Time range"
        title={exact || undefined}
        value={PRESETS[from] === usual ? '' : from}
        onChange={({ target: { value } }) =>
          value === 'exact' ? setOpen(true) : props.onChoose({ from: value || undefined, to: undefined })
        }
      >
        {Object.entries({ '': usual, ...PRESETS, ...(exact && { [from]: exact }), exact: 'Exact times…' })
          .filter(([value, text]) => !value || text !== usual)
          .map(([value, text]) => (
            <option key={value} value={value}>
              {text}
            </option>
          ))}
      </select>
      {isOpen && <ExactDialog {...props} onClose={() => setOpen(false)} />}
    </>
  );
}
