import './composer.css';
import { Suspense, lazy, useDeferredValue, useMemo, useState, type ReactNode } from 'react';
import { checkSubscription, problemAt, type Vocabulary } from '../../engine/language/index.ts';
import { usePoll } from '../connection/calls.ts';
import { Pending } from '../ui/states.tsx';
import { openDropped, useSigmaFiles } from '../draft/actions.ts';
import { BacktestPanel } from './backtest/BacktestPanel.tsx';
import { useSource } from '../draft/backtest-source.ts';
import { StepPane, StepTree } from './backtest/StepView.tsx';
import { useBacktest } from './backtest/use-backtest.ts';
import { Canvas } from './Canvas.tsx';
import { ClockHint } from './ClockHint.tsx';
import { ComposerContext, useFields } from '../draft/context.ts';
import { typoOf, useDraft } from '../draft/draft.ts';
import { isPattern } from '../draft/edits.ts';
import { useFileDrop } from '../files/upload.ts';
import { Inspector } from './forms/Inspector.tsx';
import { Palette } from './Palette.tsx';
import { useProblems } from '../draft/problems.ts';
import { sentenceOf } from '../draft/sentence.ts';
import { Toolbar } from './Toolbar.tsx';

const RecipeDialog = lazy(() => import('./RecipeDialog.tsx'));
const SigmaDialog = lazy(() => import('./SigmaDialog.tsx'));

function Workbench({ vocabulary }: { vocabulary: Vocabulary }): ReactNode {
  const text = useDraft((draft) => draft.text);
  const root = useDraft((draft) => draft.root);
  const onFile = useSource(({ file }) => file !== undefined);
  const { subscription, problems: local } = useMemo(() => checkSubscription(text, vocabulary), [text, vocabulary]);
  const typo = useDraft(typoOf);
  const checked = useProblems(text, local);
  const problems = useMemo(
    () => (typo ? [problemAt('', { start: 0, end: 0 }, `The shorthand cannot be read. ${typo}`), ...checked] : checked),
    [typo, checked],
  );
  const fields = useFields(root);
  const composer = useMemo(() => ({ vocabulary, fields, problems }), [vocabulary, fields, problems]);
  const backtest = useBacktest(text, subscription !== undefined);
  const stepping = backtest.position !== undefined;
  const [browsing, setBrowsing] = useState(false);
  const sigmaFiles = useSigmaFiles(({ files }) => files);
  const unfinished = root.children.some(isPattern)
    ? 'The pattern is not complete yet.'
    : 'Your pattern is read back here, in words.';
  return (
    <ComposerContext value={composer}>
      <div
        className="pane grow"
        data-drop-hint="Drop events to try the pattern on, or a subscription to open"
        {...useFileDrop(openDropped)}
      >
        <h2 className="unseen">The draft</h2>
        <Toolbar onRecipes={() => setBrowsing(true)} />
        {subscription && subscription.pattern.kind !== 'event' && !('clock' in root.attributes) && !onFile && (
          <ClockHint subscription={subscription} />
        )}
        <div className="composer">
          <div className="pane grow">
            <div className="drawing">
              {stepping ? (
                <StepTree backtest={backtest} />
              ) : (
                <>
                  <Palette />
                  <div className="pane grow">
                    <section className="sentence" aria-label="In words" tabIndex={0}>
                      {subscription ? (
                        sentenceOf(subscription, vocabulary)
                      ) : (
                        <span className="muted">{unfinished}</span>
                      )}
                    </section>
                    <Canvas
                      occurred={backtest.fresh && backtest.data?.eventCount ? backtest.data.occurred : undefined}
                      onRecipes={() => setBrowsing(true)}
                    />
                  </div>
                </>
              )}
            </div>
            <BacktestPanel backtest={backtest} sound={subscription !== undefined} />
          </div>
          {stepping ? (
            <section className="pane details" aria-label="This step">
              <StepPane backtest={backtest} />
            </section>
          ) : (
            <Inspector />
          )}
        </div>
      </div>
      <Suspense>{browsing && <RecipeDialog onClose={() => setBrowsing(false)} />}</Suspense>
      <Suspense>
        {sigmaFiles && <SigmaDialog files={sigmaFiles} onClose={() => useSigmaFiles.setState({ files: undefined })} />}
      </Suspense>
    </ComposerContext>
  );
}

export function Composer(): ReactNode {
  const { data, error } = usePoll('language.vocabulary', {}, 5000);
  // So that React draws the whole workbench in slices.
  const vocabulary = useDeferredValue(data);
  return vocabulary ? <Workbench vocabulary={vocabulary} /> : <Pending what="the composer" error={error} />;
}
