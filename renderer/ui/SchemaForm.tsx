/** A form made from a JSON Schema. What is left empty is left out, so that its default holds. */
import './schema-form.css';
import { Plus, Trash2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { z } from 'zod';
import { HIDDEN_PREFIX } from '../../sdk/api/index.ts';
import { isRecord, parseJson, stringifyJson } from '../../engine/language/index.ts';
import { Button, Checkbox, IconButton, SelectField, TextField } from './controls.tsx';
import { inWords } from './format.ts';
import { partsOf } from './use-form.ts';

export type Schema = z.core.JSONSchema.JSONSchema;
type Values = Record<string, unknown>;

interface ControlProps {
  label: string;
  schema: Schema;
  value: unknown;
  required: boolean;
  /** Why it cannot be changed. */
  locked?: string;
  onChange: (value: unknown) => void;
}

const hintOf = ({ locked, schema }: ControlProps): string | undefined => locked ?? schema.description;
const textOf = (value: unknown): string => (typeof value === 'string' ? value : stringifyJson(value));

function Scalar(props: ControlProps): ReactNode {
  const { label, schema, value, required, locked, onChange } = props;
  const isNumber = schema.type !== 'string';
  const hidden = typeof value === 'string' && value.startsWith(HIDDEN_PREFIX);
  // The secret that is kept, which an emptied box goes back to.
  const [kept, setKept] = useState(hidden ? value : undefined);
  const usual = schema.default === undefined ? undefined : textOf(schema.default);
  const field = (
    <TextField
      {...{ label, hint: hintOf(props), required: required && !hidden, disabled: locked !== undefined }}
      {...(isNumber && { min: schema.minimum, max: schema.maximum, step: schema.type === 'integer' ? 1 : 'any' })}
      type={isNumber ? 'number' : schema.secret ? 'password' : 'text'}
      autoComplete={schema.secret ? 'new-password' : 'off'}
      placeholder={hidden ? 'Set, and not shown' : (usual ?? (required ? 'Required' : undefined))}
      value={hidden || value === undefined ? '' : textOf(value)}
      onText={(text) => onChange(text === '' ? kept : isNumber ? Number(text) : text)}
    />
  );
  if (!hidden || required || locked) return field;
  return (
    <div>
      {field}
      <button type="button" className="link small" onClick={() => (setKept(undefined), onChange(undefined))}>
        Remove the {label.toLowerCase()}
      </button>
    </div>
  );
}

function Choice(props: ControlProps): ReactNode {
  const { label, schema, value, required, locked, onChange } = props;
  const choices: unknown[] = schema.enum ?? [true, false];
  const say = (choice: unknown): string => (typeof choice === 'boolean' ? (choice ? 'yes' : 'no') : textOf(choice));
  const none =
    schema.default === undefined ? (required ? 'Choose one' : 'not set') : `${say(schema.default)} (default)`;
  return (
    <SelectField
      {...{ label, hint: hintOf(props), disabled: locked !== undefined }}
      options={{ '': none, ...Object.fromEntries(choices.map((choice) => [`=${textOf(choice)}`, say(choice)])) }}
      value={value === undefined ? '' : `=${textOf(value)}`}
      onChoose={(key) => onChange(choices.find((choice) => `=${textOf(choice)}` === key))}
    />
  );
}

/** Text that stands for a value of another shape. It is kept as typed, since it may be half way to one. */
function Typed(
  props: ControlProps & { how: string; print: (value: never) => string; read: (text: string) => unknown },
): ReactNode {
  const { label, schema, value, locked, how, print, read, onChange } = props;
  const [{ text, error }, setTyped] = useState<{ text: string; error?: string }>({
    text: value === undefined ? '' : print(value as never),
  });
  function onText(typed: string): void {
    try {
      onChange(typed.trim() ? read(typed) : undefined);
      setTyped({ text: typed });
    } catch (fault) {
      setTyped({ text: typed, error: (fault as Error).message });
    }
  }
  return (
    <TextField
      {...{ label, error, onText, value: text, disabled: locked !== undefined }}
      ref={(element) => element?.setCustomValidity(error ?? '')}
      hint={[hintOf(props)?.replace(/\.$/, ''), how].filter(Boolean).join('. ')}
      className="mono"
      placeholder={schema.default === undefined ? undefined : print(schema.default as never)}
      rows={2}
      wide
    />
  );
}

function Group({
  label,
  hint,
  disabled,
  children,
}: {
  label: string;
  hint?: string;
  disabled: boolean;
  children: ReactNode;
}): ReactNode {
  return (
    <fieldset className="schema-group" disabled={disabled}>
      <legend>{label}</legend>
      {hint && <small>{hint}</small>}
      {children}
    </fieldset>
  );
}

function Entries({ label, schema, value, onChange }: ControlProps): ReactNode {
  const entries = (Array.isArray(value) ? value : (schema.default ?? [])) as Values[];
  // Some controls keep what was typed, so each must stay with its entry when another is removed.
  const [keys, setKeys] = useState(entries.map((_entry, index) => index));
  return (
    <>
      {entries.map((entry, index) => (
        <div key={keys[index]} className="schema-entry" role="group" aria-label={`${label} ${index + 1}`}>
          <SchemaForm
            schema={schema.items as Schema}
            values={entry}
            onChange={(next) => onChange(entries.with(index, next))}
          />
          <IconButton
            icon={Trash2}
            label="Remove this entry"
            onClick={() => (setKeys(keys.toSpliced(index, 1)), onChange(entries.toSpliced(index, 1)))}
          />
        </div>
      ))}
      <Button icon={Plus} onClick={() => (setKeys([...keys, Math.max(0, ...keys) + 1]), onChange([...entries, {}]))}>
        Add to {label.toLowerCase()}
      </Button>
    </>
  );
}

function readPairs(text: string): Values {
  const pairOf = (line: string): string[] => {
    const pair = /^([^:]+?)\s*:\s*(.*)$/.exec(line);
    if (!pair) throw new Error(`“${line}” needs a name, a colon and a value.`);
    return pair.slice(1);
  };
  return Object.fromEntries(partsOf(text).map(pairOf)) as Values;
}

function Control(props: ControlProps): ReactNode {
  const { label, schema, value, required, locked, onChange } = props;
  const items = isRecord(schema.items) ? (schema.items as Schema) : undefined;
  const group = { label, hint: hintOf(props), disabled: locked !== undefined };
  if (schema.enum || schema.type === 'boolean') return <Choice {...props} />;
  if (schema.type === 'string' || schema.type === 'number' || schema.type === 'integer') return <Scalar {...props} />;
  if (items?.enum) {
    const [all, chosen] = [items.enum as unknown[], (value ?? schema.default ?? []) as unknown[]];
    const set = (choice: unknown, on: boolean): void =>
      onChange(all.filter((each) => (each === choice ? on : chosen.includes(each))));
    return (
      <Group {...group}>
        <div className="schema-choices">
          {all.map((choice) => (
            <Checkbox
              key={textOf(choice)}
              label={textOf(choice)}
              on={chosen.includes(choice)}
              onChange={(on) => set(choice, on)}
            />
          ))}
        </div>
      </Group>
    );
  }
  if (items?.properties)
    return (
      <Group {...group}>
        <Entries {...props} />
      </Group>
    );
  if (items?.type === 'string')
    return <Typed {...props} how="One on each line" print={(list: string[]) => list.join('\n')} read={partsOf} />;
  if (schema.properties)
    return (
      <Group {...group}>
        <div className="schema-entry">
          <SchemaForm
            schema={required || value !== undefined ? schema : { ...schema, required: [] }}
            values={(value ?? {}) as Values}
            onChange={(next) => onChange(Object.keys(next).length ? next : undefined)}
          />
        </div>
      </Group>
    );
  if ((schema.additionalProperties as Schema | undefined)?.type === 'string') {
    const print = (pairs: Record<string, string>): string =>
      Object.entries(pairs)
        .map((pair) => pair.join(': '))
        .join('\n');
    return <Typed {...props} how="On each line a name, a colon and a value" print={print} read={readPairs} />;
  }
  return <Typed {...props} how="As JSON" print={(data) => stringifyJson(data)} read={parseJson} />;
}

interface FormProps {
  schema: Schema;
  values: Values;
  /** By name: why it cannot be changed. */
  locked?: Record<string, string>;
  /** By name: what is added to its label. */
  notes?: Record<string, string>;
  onChange: (values: Values) => void;
}

export function SchemaForm({ schema, values, locked, notes, onChange }: FormProps): ReactNode {
  const set = (name: string, value: unknown): void =>
    onChange(
      Object.fromEntries(Object.entries({ ...values, [name]: value }).filter((entry) => entry[1] !== undefined)),
    );
  return (
    <div className="form-grid">
      {(Object.entries(schema.properties ?? {}) as [string, Schema][]).map(([name, own]) => (
        <Control
          key={name}
          label={[own.title ?? inWords(name), notes?.[name]].filter(Boolean).join(' · ')}
          schema={own}
          value={values[name]}
          required={schema.required?.includes(name) ?? false}
          locked={locked?.[name]}
          onChange={(value) => set(name, value)}
        />
      ))}
    </div>
  );
}
