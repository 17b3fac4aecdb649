import { useState, type ReactNode } from 'react';
import { checkSubscription, listWords } from '../../engine/language/index.ts';
import { TreeCanvas } from '../tree/TreeCanvas.tsx';
import { stillTree } from '../tree/still-tree.tsx';
import { chooseWithArrows } from '../ui/arrow-keys.ts';
import { Dialog } from '../ui/Dialog.tsx';
import { ListChoice } from '../ui/ListChoice.tsx';
import { Callout } from '../ui/states.tsx';
import { startRecipe } from '../draft/actions.ts';
import { useComposer } from '../draft/context.ts';
import { isPattern } from '../draft/edits.ts';
import { sentenceOf } from '../draft/sentence.ts';
import { RECIPES } from '../draft/recipes.ts';

export default function RecipeDialog({ onClose }: { onClose: () => void }): ReactNode {
  const { vocabulary } = useComposer();
  const [recipe, setRecipe] = useState(RECIPES[0]!);
  const { document, subscription, problems } = checkSubscription(recipe.xml, vocabulary);
  const tables = listWords(
    recipe.tables.map(({ name }) => name),
    'and',
  );
  return (
    <Dialog
      title="Start from a recipe"
      action="Use this recipe"
      wide
      onSubmit={() => startRecipe(recipe).then(onClose)}
      onCancel={onClose}
    >
      <div className="chooser">
        <ul aria-label="Recipes" onKeyDown={chooseWithArrows}>
          {RECIPES.map((each) => (
            <ListChoice key={each.title} chosen={each === recipe} onChoose={() => setRecipe(each)}>
              {each.title}
            </ListChoice>
          ))}
        </ul>
        <div className="stack grow">
          {subscription ? (
            <p>{sentenceOf(subscription, vocabulary)}</p>
          ) : (
            <Callout tone="wait">{problems[0]?.message}</Callout>
          )}
          <div className="pane grow framed">
            <TreeCanvas root={stillTree(document!.root.children.find(isPattern)!, vocabulary)} />
          </div>
          <p className="muted small">
            {recipe.about.split('`').map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))} It
            opens with made-up events to try it on
            {tables && `, and stores the sample table ${tables} unless you have one`}.
          </p>
        </div>
      </div>
    </Dialog>
  );
}
