import { useState } from 'react';

type TextNames<Form> = { [Name in keyof Form]: Form[Name] extends string ? Name : never }[keyof Form];

interface Editing<Form> {
  form: Form;
  set: (changes: Partial<Form>) => void;
  /** The properties that tie a `TextField` to one of its texts. */
  bind: (name: TextNames<Form>) => { value: string; onText: (text: string) => void; 'data-name': string };
}

export function useForm<Form extends object>(initial: Form): Editing<Form> {
  const [form, setForm] = useState(initial);
  const set = (changes: Partial<Form>): void => setForm((old) => ({ ...old, ...changes }));
  return {
    form,
    set,
    bind: (name) => ({
      'data-name': String(name),
      value: form[name] as string,
      onText: (text) => set({ [name]: text } as Partial<Form>),
    }),
  };
}

/** The parts of a text that are not blank, trimmed. */
export const partsOf = (text: string, separator: string | RegExp = '\n'): string[] =>
  text.split(separator).flatMap((part) => part.trim() || []);
