import { create } from 'zustand';

export interface Question {
  title: string;
  text: string;
  items?: string[];
  /** What depends on the thing, a line for each kind, and the address of that on the map. */
  dependants?: { lines: string[]; href: string } | undefined;
  /** What the button that goes ahead says. */
  action: string;
}

export const useQuestion = create<{ open?: Question & { answer: (yes: boolean) => void } }>(() => ({}));

/** Asks before something that loses or breaks things. */
export function confirm(question: Question): Promise<boolean> {
  useQuestion.getState().open?.answer(false);
  return new Promise((resolve) => {
    const answer = (yes: boolean): void => {
      useQuestion.setState({ open: undefined });
      resolve(yes);
    };
    useQuestion.setState({ open: { ...question, answer } });
  });
}
