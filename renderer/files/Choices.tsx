import './files.css';
import { CircleHelp } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { FileChoices, FileQuestion } from '../../broker/features/analysis/api/index.ts';
import { Dialog } from '../ui/Dialog.tsx';
import { Button, Field } from '../ui/controls.tsx';
import { Empty } from '../ui/states.tsx';

export type Choice = keyof FileChoices;

/** `answers` has what each value is called. Without it the value is typed, and `usual` says what holds until then. */
const CHOICES: Record<Choice, { label: string; usual?: string; answers?: Record<string, string> }> = {
  topic: { label: 'Topic', usual: "The field topic, or the file's name" },
  time: { label: 'Field with the time', usual: 'Worked out' },
  zone: { label: 'Zone of times that name none', usual: 'UTC' },
  dateOrder: { label: 'Order of dates', answers: { dmy: 'Day first', mdy: 'Month first', ymd: 'Year first' } },
  timeFormat: { label: 'Format of times', usual: 'e.g. seconds or dd.MM.yy HH:mm' },
  decimal: { label: 'Decimal mark', answers: { point: 'Point, as in 1.5', comma: 'Comma, as in 1,5' } },
  encoding: { label: 'Encoding', usual: 'e.g. windows-1252' },
  delimiter: { label: 'Between cells', answers: { ',': 'Comma', ';': 'Semicolon', '\t': 'Tab', '|': 'Bar' } },
  headerLine: { label: 'Line of the header', usual: 'Worked out' },
  sheet: { label: 'Sheet', usual: 'The first that fits' },
  pattern: { label: "Pattern of a log's lines", usual: 'e.g. (?<time>\\S+) (?<text>.*)' },
  year: { label: 'Year of the first record', usual: 'The latest that is past' },
  date: { label: 'Date of the first record', usual: 'e.g. 2026-01-05' },
};
const NUMBERS: Choice[] = ['headerLine', 'year'];
const TIME_FORMATS: Record<string, string> = { serial: "A spreadsheet's days", seconds: 'Seconds' };

function withChoice(choices: FileChoices, choice: Choice, text: string): FileChoices {
  return { ...choices, [choice]: text === '' ? undefined : NUMBERS.includes(choice) ? Number(text) : text };
}

interface Props {
  choices: FileChoices;
  onChoose: (choices: FileChoices) => void;
}

/** Asks for the one choice that decides how an ambiguous file is read. */
export function Question({ question, choices, onChoose }: Props & { question: FileQuestion }): ReactNode {
  const { text, choice, answers } = question;
  const [typed, setTyped] = useState('');
  const { label, usual, answers: names = choice === 'timeFormat' ? TIME_FORMATS : {} } = CHOICES[choice];
  const answer = (value: string): void => onChoose(withChoice(choices, choice, value));
  return (
    <Empty icon={CircleHelp} title="One choice decides how this file is read">
      <p role="alert" className="question">
        {text}
      </p>
      <div className="row answers" role="group" aria-label={label}>
        {answers.map((value) => (
          <Button key={value} onClick={() => answer(value)}>
            {Object.hasOwn(names, value) ? names[value] : value}
          </Button>
        ))}
        {!answers.length && (
          <>
            <input
              aria-label={label}
              placeholder={usual}
              value={typed}
              onChange={({ target }) => setTyped(target.value)}
              onKeyDown={({ key }) => key === 'Enter' && typed && answer(typed)}
            />
            <Button disabled={!typed} onClick={() => answer(typed)}>
              Read it
            </Button>
          </>
        )}
      </div>
    </Empty>
  );
}

interface DialogProps extends Props {
  name: string;
  remarks: string[];
  /** By default, all. */
  offered?: Choice[];
  onClose: () => void;
}

export function ChoicesDialog({ name, remarks, offered, choices, onChoose, onClose }: DialogProps): ReactNode {
  const [chosen, setChosen] = useState(choices);
  const submit = (): void => (onChoose(chosen), onClose());
  return (
    <Dialog title={`How ${name} is read`} action="Read it again" wide onSubmit={submit} onCancel={onClose}>
      {remarks.length > 0 && (
        <ul className="bullets small remarks" aria-label="What was assumed or left out" tabIndex={0}>
          {remarks.map((remark, index) => (
            <li key={index}>{remark}</li>
          ))}
        </ul>
      )}
      <div className="form-grid">
        {(offered ?? (Object.keys(CHOICES) as Choice[])).map((choice) => {
          const { label, usual, answers } = CHOICES[choice];
          const bound = {
            value: chosen[choice] ?? '',
            onChange: ({ target }: { target: { value: string } }) =>
              setChosen(withChoice(chosen, choice, target.value)),
          };
          return (
            <Field key={choice} label={label}>
              {(control) =>
                answers ? (
                  <select {...control} {...bound}>
                    <option value="">Worked out</option>
                    {Object.entries(answers).map(([value, words]) => (
                      <option key={value} value={value}>
                        {words}
                      </option>
                    ))}
                  </select>
                ) : (
                  <input
                    {...control}
                    {...bound}
                    placeholder={usual}
                    {...(NUMBERS.includes(choice) && { type: 'number', min: 1 })}
                  />
                )
              }
            </Field>
          );
        })}
      </div>
    </Dialog>
  );
}
