import type { ComponentType, ReactNode } from 'react';
import { navigate, useRoute } from '../navigation/route.ts';
import { Tabs } from './Tabs.tsx';

interface Props {
  title: string;
  /** By the name that each has in the address. The first is shown when it names none. */
  pages: Record<string, [title: string, Page: ComponentType]>;
  /** Controls at the right of the tabs. */
  actions?: ReactNode;
  /** A change of this starts the page afresh. */
  scope?: string;
}

/** A view of several pages. Each page is a row: its cards, and perhaps a pane beside them. */
export function TabbedView({ title, pages, actions, scope }: Props): ReactNode {
  const [view, routed = ''] = useRoute();
  const name = Object.hasOwn(pages, routed) ? routed : Object.keys(pages)[0]!;
  const [pageTitle, Page] = pages[name]!;
  const tabs = Object.fromEntries(Object.entries(pages).map(([each, [text]]) => [each, text]));
  return (
    <div className="pane grow">
      <div className="bar">
        <h1>{title}</h1>
        <Tabs label={title} tabs={tabs} chosen={name} onChoose={(next) => navigate(view!, next)} />
        <span className="grow" />
        {actions}
      </div>
      <div key={scope} className="page" role="tabpanel" aria-label={pageTitle}>
        <Page />
      </div>
    </div>
  );
}
