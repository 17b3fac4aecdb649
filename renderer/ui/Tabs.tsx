import type { KeyboardEvent, ReactNode } from 'react';

interface TabsProps<Name extends string> {
  label: string;
  /** What each tab says, by its name. */
  tabs: Partial<Record<Name, ReactNode>>;
  chosen: Name;
  onChoose: (name: Name) => void;
  /** As one small control, for ways to show the same thing. */
  compact?: boolean;
}

export function Tabs<Name extends string>({ label, tabs, chosen, onChoose, compact }: TabsProps<Name>): ReactNode {
  const names = Object.keys(tabs) as Name[];
  function onKeyDown(event: KeyboardEvent<HTMLElement>): void {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step) return;
    const index = (names.indexOf(chosen) + step + names.length) % names.length;
    onChoose(names[index]!);
    (event.currentTarget.children[index] as HTMLElement).focus();
  }
  return (
    <div role="tablist" className={compact ? 'segments' : 'tabs'} aria-label={label} onKeyDown={onKeyDown}>
      {names.map((name) => (
        <button
          key={name}
          type="button"
          role="tab"
          aria-selected={name === chosen}
          tabIndex={name === chosen ? 0 : -1}
          onClick={() => onChoose(name)}
        >
          {tabs[name]}
        </button>
      ))}
    </div>
  );
}
