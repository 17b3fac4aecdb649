import { expect, test } from 'vitest';
import { layOut, stepFrom, type Shape } from './layout.ts';

test('the arrow keys follow edges, and reach every node, in a cycle or on its own', () => {
  const edges: Shape[1] = ['ab', 'bc', 'cd', 'db', 'ae', 'fd'].map(([from, to]) => [from, to]);
  const layout = layOut([[...'abcdef', '__proto__'], edges]);
  expect(stepFrom('f', 'ArrowRight', layout, edges)).toBe('d');
  const reached = new Set(['a']);
  for (const id of reached)
    for (const key of ['Up', 'Down', 'Left', 'Right']) reached.add(stepFrom(id, `Arrow${key}`, layout, edges) ?? id);
  expect(reached.size).toBe(7);
});
