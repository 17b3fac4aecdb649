import { useState, type ReactNode } from 'react';
import { readDocument } from '../../engine/language/index.ts';
import { editSubscription } from '../draft/actions.ts';
import { takeOver, useDraft, type Version } from '../draft/draft.ts';
import { draftsOfOtherTabs, type Left } from '../draft/tab-storage.ts';
import { formatDateTime } from '../ui/format.ts';

const MAX_LISTED = 500;

function leftDrafts(): (Left<Version> & { name: string })[] {
  return draftsOfOtherTabs<Version>().flatMap((left) => {
    const root = readDocument(left.draft.text).document?.root;
    const isWorthIt = left.draft.text !== useDraft.getState().text && root?.children.length !== 0;
    return isWorthIt ? { ...left, name: root?.attributes.id ?? 'draft' } : [];
  });
}

/** The stored subscriptions, and the drafts that other tabs have or had. */
export function OpenMenu({ ids }: { ids: string[] }): ReactNode {
  const [left, setLeft] = useState(leftDrafts);
  function open(value: string): void {
    const draft = left.find(({ tab }) => `/${tab}` === value)?.draft;
    if (draft) takeOver(draft);
    else editSubscription(value);
  }
  return (
    <select
      className="menu"
      aria-label="Open a subscription"
      value=""
      disabled={!ids.length && !left.length}
      onFocus={() => setLeft(leftDrafts())}
      onChange={({ target }) => open(target.value)}
    >
      <option value="" hidden>
        Open…
      </option>
      {ids.slice(0, MAX_LISTED).map((id) => (
        <option key={id}>{id}</option>
      ))}
      {left.length > 0 && (
        <optgroup label="Drafts of other tabs">
          {left.map(({ tab, name, time }) => (
            <option key={tab} value={`/${tab}`}>
              {name}, of {formatDateTime(new Date(time).toISOString())}
            </option>
          ))}
        </optgroup>
      )}
    </select>
  );
}
