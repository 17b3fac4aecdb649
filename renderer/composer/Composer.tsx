import './composer.css';
import { useMemo, type ReactNode } from 'react';
import { checkSubscription, type CheckResult } from '../../broker/language/index.ts';
import { usePoll } from '../connection/calls.ts';
import { Pending } from '../ui/states.tsx';
import { Canvas } from './Canvas.tsx';
import { ClockHint } from './ClockHint.tsx';
import { SurroundingsContext } from './context.ts';
import { useDraft } from './draft.ts';
import { Inspector } from './forms/Inspector.tsx';
import { Palette } from './Palette.tsx';
import { useProblems } from './problems.ts';
import { TextPane } from './TextPane.tsx';
import { Toolbar } from './Toolbar.tsx';

export function Composer(): ReactNode {
  const { data: vocabulary, error } = usePoll('language.vocabulary', {}, 5000);
  const { data: topics = [] } = usePoll('topics.list', { fields: true }, 3000);
  const text = useDraft((draft) => draft.text);
  const namesClock = useDraft((draft) => 'clock' in draft.root.attributes);
  const { subscription, problems: local } = useMemo(
    (): CheckResult => (vocabulary ? checkSubscription(text, vocabulary) : { problems: [] }),
    [text, vocabulary],
  );
  const problems = useProblems(text, local);
  if (!vocabulary) return <Pending what="the composer" error={error} />;
  return (
    <SurroundingsContext value={{ vocabulary, topics, problems }}>
      <div className="pane grow">
        <Toolbar />
        {subscription && subscription.pattern.kind !== 'event' && !namesClock && (
          <ClockHint subscription={subscription} />
        )}
        <div className="composer">
          <Palette />
          <div className="pane grow">
            <Canvas />
            <Inspector />
          </div>
          <TextPane />
        </div>
      </div>
    </SurroundingsContext>
  );
}
