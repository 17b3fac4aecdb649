import { Plus, X } from 'lucide-react';
import { useId, useState, type ReactNode } from 'react';
import { IconButton } from '../../ui/controls.tsx';
import { Tabs } from '../../ui/Tabs.tsx';
import { TESTS, firstRow, printRows, readRows, samplesOf, takesValue } from './condition-rows.ts';
import type { Scope, Row, Rows, Test } from './condition-rows.ts';

const MAX_OFFERS = 10;
const MAX_SAMPLES = 6;
/** A test of the record's own time or id is seldom wanted, and can still be typed. */
const UNLIKELY = /^(?:\w+\.|prev\(|count\(DISTINCT )?(?:time|timestamp|date|id|topic)\)?$/i;

interface RowProps {
  row: Row;
  scope: Scope;
  /** The id of the list of fields. */
  list: string;
  onChange: (row?: Row) => void;
}

function RowForm({ row, scope, list, onChange }: RowProps): ReactNode {
  const { field, test, value } = row;
  const known = scope.fields.find(({ name }) => name === field);
  const samples = known && test && takesValue(test) ? samplesOf(known, scope).slice(0, MAX_SAMPLES) : [];
  const plain = { className: 'mono', autoComplete: 'off', spellCheck: false };
  const take = (sample: string): void =>
    onChange({ ...row, value: test?.endsWith('IN') && value ? `${value}, ${sample}` : sample });
  return (
    <>
      <div className="test row">
        <input
          {...plain}
          aria-label={test ? 'Field' : 'Typed test'}
          placeholder="field"
          list={test && list}
          value={field}
          onChange={({ target }) => onChange({ ...row, field: target.value })}
        />
        {test && (
          <select
            aria-label="Test"
            value={test}
            onChange={({ target }) => onChange({ ...row, test: target.value as Test })}
          >
            {Object.entries(TESTS).map(([name, words]) => (
              <option key={name} value={name}>
                {words}
              </option>
            ))}
          </select>
        )}
        {test && takesValue(test) && (
          <input
            {...plain}
            aria-label="Value"
            placeholder="value"
            value={value}
            onChange={({ target }) => onChange({ ...row, value: target.value })}
          />
        )}
        <IconButton icon={X} label={`Remove the test of ${field || 'nothing'}`} onClick={() => onChange()} />
      </div>
      {samples.length > 0 && (
        <div className="offers" role="group" aria-label={`Values seen in ${field}`}>
          {samples.map((sample, index) => (
            <button key={index} type="button" className="sample clip" onClick={() => take(sample.value)}>
              <code>{sample.value}</code> {sample.note}
            </button>
          ))}
        </div>
      )}
    </>
  );
}

/** Builds a condition from the fields and values that have been seen. The text beside it can be typed just as well. */
export function ConditionBuilder({
  label,
  text,
  scope,
  onText,
}: {
  label: string;
  text: string;
  scope: Scope;
  onText: (text: string) => void;
}): ReactNode {
  const list = useId();
  // A row that is half filled in has no text yet, so the rows are kept for as long as the text is their own.
  const [edited, setEdited] = useState<Rows & { text: string }>();
  const shown = edited?.text === text ? edited : readRows(text, scope);
  if (!shown) return null;
  const { join, rows } = shown;
  function change(next: Partial<Rows>): void {
    const whole = { join, rows, ...next };
    const printed = printRows(whole, scope);
    setEdited({ ...whole, text: printed });
    onText(printed);
  }
  const add = (row: Row): void => change({ rows: [...rows, row] });
  return (
    <div className="builder stack tight" role="group" aria-label={`Tests of ${label}`}>
      {rows.length > 1 && (
        <Tabs
          compact
          label="How the tests combine"
          tabs={{ AND: 'All hold', OR: 'Any holds' }}
          chosen={join}
          onChoose={(chosen) => change({ join: chosen })}
        />
      )}
      {rows.map((row, index) => (
        <RowForm
          key={index}
          {...{ row, scope, list }}
          onChange={(next) => change({ rows: next ? rows.with(index, next) : rows.toSpliced(index, 1) })}
        />
      ))}
      <div className="offers">
        {scope.fields
          .filter(({ name }) => !UNLIKELY.test(name))
          .slice(0, MAX_OFFERS)
          .map((field) => (
            <button
              key={field.name}
              type="button"
              className="offer"
              aria-label={`Test ${field.name}`}
              title={field.type}
              onClick={() => add(firstRow(field, scope))}
            >
              <Plus />
              <span className="clip">{field.name}</span>
            </button>
          ))}
        <button type="button" className="offer other" onClick={() => add({ field: '', test: '=', value: '' })}>
          <Plus />
          {scope.fields.length ? 'another field' : 'a test'}
        </button>
      </div>
      <datalist id={list}>
        {scope.fields.map(({ name, type }) => (
          <option key={name} value={name} label={type} />
        ))}
      </datalist>
    </div>
  );
}
