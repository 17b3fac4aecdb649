import { useId, type ReactNode } from 'react';
import {
  attributesOf,
  elementAt,
  findTag,
  type AttributeSpec,
  type Element,
  type Vocabulary,
} from '../../../engine/language/index.ts';
import { Field } from '../../ui/controls.tsx';
import { choicesOf } from '../../draft/choices.ts';
import { useComposer } from '../../draft/context.ts';
import { editTree, useDraft } from '../../draft/draft.ts';
import { samePath, setAttribute, type Path } from '../../draft/edits.ts';
import { isError } from '../../draft/problems.ts';
import type { Scope } from './condition-rows.ts';
import { ConditionBuilder } from './ConditionBuilder.tsx';
import { scopeAt } from './scope.ts';
import { useSuggestions } from './suggestions.ts';

const MAX_OFFERS = 8;
const LONG_TYPES = ['condition', 'expression', 'topic', 'topic-filter', 'words', 'key-list'];
/** Liquid takes room too, and so does a long hint. */
const LONG_TEXTS = ['notify severity', 'notify title', 'publish topic', 'call path'];

interface Props {
  node: Element;
  path: Path;
}

const labelOf = (name: string): string =>
  name === 'qos' ? 'QoS' : name[0]!.toUpperCase() + name.slice(1).replaceAll('-', ' ');

/** With any that only another parent gives it, so that what a move has left behind can be taken off. */
function specsOf({ tag, attributes }: Element, parent: Element | undefined, vocabulary: Vocabulary): AttributeSpec[] {
  const spec = findTag(vocabulary, tag);
  const giver = vocabulary.tags.find(({ children }) => children?.places?.some(({ name }) => name in attributes));
  return spec ? attributesOf(spec, vocabulary, giver?.name ?? parent?.tag) : [];
}

function AttributeField({ node, path, spec, scope }: Props & { spec: AttributeSpec; scope: Scope }): ReactNode {
  const { vocabulary, problems } = useComposer();
  const listId = useId();
  const { name, type } = spec;
  const value = node.attributes[name] ?? '';
  const choices = choicesOf(node.tag, spec, vocabulary);
  const own = problems.filter((problem) => problem.attribute === name && samePath(problem.path, path));
  const { oneOf = [] } = findTag(vocabulary, node.tag) ?? {};
  const displaced = oneOf.includes(name) ? oneOf.filter((other) => other !== name) : [];
  const onText = (text: string): void =>
    editTree(
      (root) =>
        (text ? displaced : []).reduce(
          (edited, other) => setAttribute(edited.root, path, other, ''),
          setAttribute(root, path, name, text),
        ),
      `${path.join()} ${name}`,
    );
  const bound = { value, onChange: ({ target }: { target: { value: string } }) => onText(target.value) };
  const suggestions = useSuggestions(node.tag, spec, value, scope);
  // A key and a receiver are what a newcomer looks for first, so their likely values are in plain sight.
  const showsOffers = (type === 'keys' && !path.length) || (node.tag === 'send' && name === 'to');
  // The builder offers aggregates of a pattern's events, while an <inhibit> compares two alarms.
  const hasBuilder = type === 'condition' && node.tag !== 'inhibit';
  const summary = spec.summary.replaceAll('`', '');
  const example = spec.example && `e.g. ${spec.example}`;
  return (
    <Field
      label={labelOf(name)}
      hint={own[0]?.message ?? summary}
      error={spec.required && !value ? `${summary}. This is needed.` : own.find(isError)?.message}
      wide={LONG_TYPES.includes(type) || LONG_TEXTS.includes(`${node.tag} ${name}`) || showsOffers}
    >
      {(control) =>
        choices ? (
          <select {...control} {...bound}>
            <option value="">{spec.default ? `${spec.default} (default)` : 'Not set'}</option>
            {[...new Set([...choices, value])].filter(Boolean).map((choice) => (
              <option key={choice}>{choice}</option>
            ))}
          </select>
        ) : (
          <>
            {hasBuilder && <ConditionBuilder label={name} text={value} scope={scope} onText={onText} />}
            <input
              {...control}
              {...bound}
              className="mono"
              placeholder={spec.default ?? (hasBuilder ? `or type it${example ? `, ${example}` : ''}` : example)}
              list={suggestions.length ? listId : undefined}
              aria-required={spec.required}
              autoComplete="off"
              spellCheck={false}
            />
            <datalist id={listId}>
              {suggestions.map((each) => (
                <option key={each} value={each} />
              ))}
            </datalist>
            {showsOffers && (
              <div className="offers" role="group" aria-label={`Offered for ${name}`}>
                {suggestions.slice(0, MAX_OFFERS).map((each) => (
                  <button key={each} type="button" className="sample clip" onClick={() => onText(each)}>
                    <code>{each}</code>
                  </button>
                ))}
              </div>
            )}
          </>
        )
      }
    </Field>
  );
}

/** A control for each attribute that the element's tag takes. The subscription's name has its own, in the toolbar. */
export function AttributeForm({ node, path, only }: Props & { only?: (name: string) => boolean }): ReactNode {
  const { vocabulary, fields } = useComposer();
  const root = useDraft((draft) => draft.root);
  const scope = scopeAt(root, path, { fields, vocabulary });
  return (
    <div className="attribute-form">
      {specsOf(node, elementAt(root, path.slice(0, -1)), vocabulary)
        .filter(({ name }) => (path.length > 0 || name !== 'id') && (only?.(name) ?? true))
        .map((spec) => (
          <AttributeField key={spec.name} {...{ node, path, spec, scope }} />
        ))}
    </div>
  );
}
