import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { CORE_TAGS, elementAt, findTag, printShorthand, printXml, readDocument } from '../../engine/language/index.ts';
import { withCommentsOf } from './comments.ts';
import { element, fromTag, insert, move, remove, retag, setAttribute, shift, wrap } from './edits.ts';

const twice = {
  name: 'twice',
  place: 'pattern',
  attributes: [{ name: 'within', type: 'duration', required: true, example: '1m' }],
  children: { min: 1, max: 1 },
};
const vocabulary = { tags: [...CORE_TAGS, twice], eventAttributes: [] };

const read = (text) => readDocument(text).document.root;
const event = (topic) => element('event', { topic });
const shown = ({ root }) => printShorthand(root);

describe('insert', () => {
  it.each([
    ['into a node with room', 'A; B', [0], 'on', event('X'), 'A; B; X'],
    ['before a sibling', 'A; B', [0, 1], 'before', event('X'), 'A; X; B'],
    ['after the event it is dropped on', 'A & B', [0, 0], 'on', event('X'), 'A & X & B'],
    ['into the pattern, from the canvas', 'A | B', [], 'on', event('X'), 'A | B | X'],
    ['in a new sequence, beside a lone event', 'A', [], 'on', event('X'), 'A; X'],
    ['in a new sequence, inside a full parent', 'twice(A)', [0, 0], 'before', event('X'), 'twice(X; A)'],
    ['around an event', 'A; B', [0, 1], 'on', fromTag(twice), 'A; twice(B) [within 1m]'],
    ['beside a parent that holds only events', 'A; !B; C', [0, 1, 0], 'on', element('or'), 'A; !B; or(); C'],
  ])('puts a node %s', (_name, text, path, side, added, expected) => {
    const edited = insert(read(text), { path, side }, added, vocabulary);
    expect(shown(edited)).toBe(expected);
    expect(elementAt(edited.root, edited.selected).attributes).toEqual(added.attributes);
  });

  it('puts the first node before <notify>', () => {
    const root = read('<subscription><notify/></subscription>');
    expect(shown(insert(root, { path: [], side: 'on' }, event('X'), vocabulary))).toBe('X ==> Notify');
  });
});

describe('move', () => {
  it.each([
    ['to a later place', 'A; B; C', [0, 0], [0, 2], 'after', 'B; C; A'],
    ['into a later sibling', 'A; B; (C | D)', [0, 0], [0, 2], 'on', 'B; (C | D | A)'],
    ['out of its parent', 'A; (B | C | D)', [0, 1, 0], [0, 0], 'before', 'B; A; (C | D)'],
    ['nowhere, if into itself', 'A; (B | C)', [0, 1], [0, 1, 0], 'on', 'A; (B | C)'],
  ])('takes a node %s', (_name, text, from, path, side, expected) => {
    expect(shown(move(read(text), from, { path, side }, vocabulary))).toBe(expected);
  });

  it('never loses a node or a comment, and leaves the old tree alone', () => {
    const xml = `<seq><!--1--><event>A</event><twice><!--2--><event>B</event></twice>
      <not><event>C</event></not><or><event>D</event><event>E</event><!--3--></or></seq>`;
    const pathsOf = (node, path) => [path, ...node.children.flatMap((child, at) => pathsOf(child, [...path, at]))];
    const parts = (root) =>
      printXml(root)
        .match(/<!--\d|topic="\w"/g)
        .sort();
    const step = fc.tuple(fc.nat(), fc.nat(), fc.constantFrom('before', 'on', 'after'));
    fc.assert(
      fc.property(fc.array(step, { maxLength: 6 }), (steps) => {
        let root = read(xml);
        for (const [from, to, side] of steps) {
          const paths = pathsOf(root, []);
          const before = printXml(root);
          const target = { path: paths[to % paths.length], side };
          const moved = move(root, paths[1 + (from % (paths.length - 1))], target, vocabulary).root;
          expect(printXml(root)).toBe(before);
          root = read(printXml(moved));
        }
        expect(parts(root)).toEqual(parts(read(xml)));
        expect(root.children).toHaveLength(1);
      }),
    );
  });
});

it('shifts a node among its siblings, and not past the end', () => {
  expect(shown(shift(read('A; B; C'), [0, 1], -1))).toBe('B; A; C');
  expect(shown(shift(read('A; B; C'), [0, 2], 1))).toBe('A; B; C');
});

it('removes a node and selects its parent', () => {
  const edited = remove(read('A; B; C'), [0, 1]);
  expect([shown(edited), edited.selected]).toEqual(['A; C', [0]]);
});

it('wraps a node, and turns one into another with the attributes that fit', () => {
  expect(shown(wrap(read('A; B'), [0], twice))).toBe('twice(A; B) [within 1m]');
  const root = read('(A; B) [within 5s] [as x]');
  expect(shown(retag(root, [0], findTag(vocabulary, 'or'), vocabulary))).toBe('(A | B) [as x]');
});

it('sets an attribute so that it reads back as typed, and removes an empty one', () => {
  const typed = `a < 1 AND "b" = '&' `;
  const { root } = setAttribute(read('A'), [0], 'when', typed);
  expect(read(printXml(root)).children[0].attributes.when).toBe(typed);
  expect(shown(setAttribute(root, [0], 'when', ''))).toBe('A');
});

it('gives the comments to the nodes that an edit of the shorthand leaves', () => {
  const tree = (text) => readDocument(text).document.root;
  const old = tree('<seq><!--one--><event topic="a"/><!--two--><event topic="b"/><!--end--></seq>');
  expect(printXml(withCommentsOf(old, tree('b; renamed'))).replace(/\s*\n\s*/g, '')).toContain(
    '<!--two--><event topic="b"/><!--one--><event topic="renamed"/><!--end-->',
  );
});

it.each([
  [
    'a [when v > 2]; a [when v > 1]',
    /<!--two--><event topic="a" when="v > 2"\/><!--one--><event topic="a" when="v > 1"/,
  ],
  ['a [when v > 0]; a [when v > 1]; a [when v > 2]', /v > 0"\/><!--one-->.*v > 1"\/><!--two-->/],
  ['a [when v > 1] & a [when v > 2]', /<!--all--><and><!--one-->.*<!--two-->/],
  ['a [when v > 5]; a [when v > 2]', /<!--one--><event topic="a" when="v > 5"\/><!--two-->/],
  ['a [when v > 2]', /^(?=.*<!--all-->)(?=.*<!--one-->).*<!--two--><event/],
])('no comment is dropped or given to another node by the edit %s', (edited, wanted) => {
  const old = read(
    '<subscription><!--all--><seq><!--one--><event topic="a" when="v > 1"/><!--two--><event topic="a" when="v > 2"/></seq></subscription>',
  );
  expect(printXml(withCommentsOf(old, read(edited))).replace(/\s*\n\s*/g, '')).toMatch(wanted);
});
