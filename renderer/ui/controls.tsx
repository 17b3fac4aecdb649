import { Check, Copy, FlaskConical, Search, type LucideIcon } from 'lucide-react';
import { createElement, useId, useState, type ComponentProps, type ReactNode } from 'react';
import { showFailure } from './toast.ts';

const COPIED_FOR = 1500;

export type Tone = 'plain' | 'accent' | 'good' | 'wait' | 'bad' | 'operator' | 'event';

type ButtonProps = ComponentProps<'button'> & { icon?: LucideIcon; look?: 'primary' | 'danger' };

export function Button({ icon: Icon, look, children, ...rest }: ButtonProps): ReactNode {
  return (
    <button type="button" className={`button ${look ?? ''}`} {...rest}>
      {Icon && <Icon />}
      {children}
    </button>
  );
}

type IconButtonProps = ComponentProps<'button'> & { icon: LucideIcon; label: string };

export function IconButton({ icon: Icon, label, ...rest }: IconButtonProps): ReactNode {
  return (
    <button type="button" className="icon-button" aria-label={label} title={label} {...rest}>
      <Icon />
    </button>
  );
}

export function CopyButton({ label, text }: { label: string; text: string }): ReactNode {
  const [copied, setCopied] = useState(false);
  async function copy(): Promise<void> {
    if (!isSecureContext) throw new Error('The browser allows it only over HTTPS, or on this computer.');
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), COPIED_FOR);
  }
  return (
    <IconButton
      icon={copied ? Check : Copy}
      label={copied ? 'Copied' : label}
      onClick={() => void copy().catch(showFailure('Nothing was copied'))}
    />
  );
}

interface SwitchProps {
  label: string;
  on: boolean;
  disabled?: boolean;
  onChange: (on: boolean) => void;
}

export function Switch({ label, on, disabled, onChange }: SwitchProps): ReactNode {
  return (
    <button
      type="button"
      role="switch"
      className="switch"
      aria-label={label}
      aria-checked={on}
      disabled={disabled}
      onClick={() => onChange(!on)}
    />
  );
}

export function Badge({ tone = 'plain', ...rest }: ComponentProps<'span'> & { tone?: Tone }): ReactNode {
  return <span className="badge" data-tone={tone} {...rest} />;
}

/** Beside a `topic` that already says so in a word, an icon is enough. */
export function SimulatedBadge({ topic }: { topic?: string }): ReactNode {
  if (topic?.startsWith('simulated/')) return <FlaskConical className="simulated" role="img" aria-label="simulated" />;
  return (
    <Badge tone="operator" title="Made up by the simulator">
      simulated
    </Badge>
  );
}

type SearchProps = ComponentProps<'input'> & { icon?: LucideIcon; label: string; onText: (text: string) => void };

export function SearchBox({ icon: Icon = Search, label, onText, ...rest }: SearchProps): ReactNode {
  return (
    <span className="search grow">
      <Icon />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        spellCheck={false}
        onChange={({ target }) => onText(target.value)}
        {...rest}
      />
    </span>
  );
}

interface FieldProps {
  label: string;
  hint?: string;
  error?: string;
  wide?: boolean;
  /** Makes the control, from the properties that tie it to its label and its hint. */
  children: (control: { id: string; 'aria-describedby': string; 'aria-invalid': boolean }) => ReactNode;
}

export function Field({ label, hint, error, wide, children }: FieldProps): ReactNode {
  const id = useId();
  return (
    <div className={wide ? 'field wide' : 'field'}>
      <label htmlFor={id}>{label}</label>
      {children({ id, 'aria-describedby': `${id}-note`, 'aria-invalid': error !== undefined })}
      <small id={`${id}-note`} role={error === undefined ? undefined : 'alert'}>
        {error ?? hint}
      </small>
    </div>
  );
}

type TextFieldProps = Omit<FieldProps, 'children'> &
  Omit<ComponentProps<'input'>, 'children'> & {
    onText: (text: string) => void;
    /** With this many lines, it is a text area. */
    rows?: number;
    suggestions?: string[];
  };

export function TextField({ label, hint, error, wide, onText, rows, suggestions, ...rest }: TextFieldProps): ReactNode {
  const onChange = ({ target }: { target: { value: string } }): void => onText(target.value);
  const listId = useId();
  const list = suggestions && listId;
  return (
    <Field {...{ label, hint, error, wide }}>
      {(control) => (
        <>
          {createElement(rows ? 'textarea' : 'input', { spellCheck: false, ...control, ...rest, rows, list, onChange })}
          {suggestions && (
            <datalist id={list}>
              {suggestions.map((text) => (
                <option key={text} value={text} />
              ))}
            </datalist>
          )}
        </>
      )}
    </Field>
  );
}

interface SelectFieldProps<Value extends string> extends Omit<FieldProps, 'children'> {
  /** The values, or what to show for each. */
  options: readonly Value[] | Partial<Record<Value, string>>;
  value: Value;
  disabled?: boolean;
  onChoose: (value: Value) => void;
}

export function SelectField<Value extends string>(props: SelectFieldProps<Value>): ReactNode {
  const { options, value, disabled, onChoose, ...field } = props;
  const pairs = Array.isArray(options) ? options.map((each: Value) => [each, each]) : Object.entries(options);
  return (
    <Field {...field}>
      {(control) => (
        <select {...control} {...{ value, disabled }} onChange={({ target }) => onChoose(target.value as Value)}>
          {(pairs as [string, string][]).map(([each, text]) => (
            <option key={each} value={each}>
              {text}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

export function Checkbox({ label, on, disabled, onChange }: SwitchProps): ReactNode {
  return (
    <label className="row">
      <input type="checkbox" checked={on} disabled={disabled} onChange={({ target }) => onChange(target.checked)} />
      {label}
    </label>
  );
}

/** Names and values, in two columns. One whose value is undefined is left out. */
export function Facts({ facts }: { facts: [string, ReactNode][] }): ReactNode {
  return (
    <dl className="facts">
      {facts
        .filter(([, value]) => value !== undefined)
        .flatMap(([name, value], index) => [<dt key={`${index}t`}>{name}</dt>, <dd key={`${index}d`}>{value}</dd>])}
    </dl>
  );
}

export function Section({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <div className="stack tight">
      <h3>{title}</h3>
      {children}
    </div>
  );
}

export function Bullets({ items }: { items: string[] }): ReactNode {
  if (!items.length) return null;
  return (
    <ul className="bullets">
      {items.map((item) => (
        <li key={item}>{item}</li>
      ))}
    </ul>
  );
}
