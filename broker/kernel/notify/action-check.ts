import type { Prepared } from '../../../engine/detection/compile.ts';
import { TextError, isAction, locateProblem, type Element, type Problem } from '../../../sdk/internal.ts';
import { parseLiquid } from './action-liquid.ts';

/** The errors in the Liquid of a subscription's actions. */
export function checkLiquid({ document }: Prepared): Problem[] {
  function check(element: Element, attribute?: string): Problem[] {
    const source = (attribute ? element.attributes[attribute] : element.text) ?? '';
    try {
      if (/\{[{%]|\0/.test(source)) parseLiquid(source);
      return [];
    } catch (error) {
      if (!(error instanceof TextError)) throw error;
      const lines = source.slice(0, error.span.start).split('\n');
      const place = attribute ?? `body, at its line ${lines.length}, column ${lines.at(-1)!.length + 1}`;
      const target = { element, attribute, inValue: error.span };
      return [locateProblem(document, target, `The Liquid is wrong in the ${place}: ${error.message}.`)];
    }
  }
  return document.root.children
    .flatMap(({ children }) => children.filter(({ tag }) => isAction(tag)))
    .flatMap((element) => [...check(element, element.tag === 'call' ? 'path' : 'topic'), ...check(element)]);
}
