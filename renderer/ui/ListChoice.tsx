import type { ReactNode } from 'react';

interface Props {
  chosen: boolean;
  /** The one that Tab reaches, which is the chosen one unless none is. */
  tabStop?: boolean;
  onChoose: () => void;
  children: ReactNode;
}

/** An item of a list that has `chooseWithArrows`. */
export function ListChoice({ chosen, tabStop = chosen, onChoose, children }: Props): ReactNode {
  return (
    <li>
      <button type="button" data-item aria-current={chosen} tabIndex={tabStop ? 0 : -1} onClick={onChoose}>
        {children}
      </button>
    </li>
  );
}
