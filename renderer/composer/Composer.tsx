import './composer.css';
import { useMemo, type ReactNode } from 'react';
import { checkSubscription } from '../../broker/language/index.ts';
import { usePoll } from '../connection/calls.ts';
import { Pending } from '../ui/states.tsx';
import { Canvas } from './Canvas.tsx';
import { SurroundingsContext } from './context.ts';
import { useDraft } from './draft.ts';
import { Inspector } from './forms/Inspector.tsx';
import { Palette } from './Palette.tsx';
import { TextPane } from './TextPane.tsx';
import { Toolbar } from './Toolbar.tsx';

export function Composer(): ReactNode {
  const { data: vocabulary, error } = usePoll('language.vocabulary', {}, 5000);
  const { data: topics = [] } = usePoll('topics.list', { fields: true }, 3000);
  const text = useDraft((draft) => draft.text);
  const problems = useMemo(() => (vocabulary ? checkSubscription(text, vocabulary).problems : []), [text, vocabulary]);
  if (!vocabulary) return <Pending what="the composer" error={error} />;
  return (
    <SurroundingsContext value={{ vocabulary, topics, problems }}>
      <div className="pane grow">
        <Toolbar />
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
