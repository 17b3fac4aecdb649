import { createHash } from 'node:crypto';

/** Equal for the same matches in any order. Each line is a pattern and a key. */
export const digestOf = (lines) => ({
  matches: lines.length,
  digest: createHash('sha256').update(lines.toSorted().join('\n')).digest('base64'),
});

export function checkSame(results) {
  const [[firstName, first], ...others] = Object.entries(results);
  if (!first.matches) throw new Error(`${firstName} found no match.`);
  for (const [name, { digest, matches }] of others)
    if (digest !== first.digest)
      throw new Error(`${name} has other matches than ${firstName}: ${matches} against ${first.matches}.`);
}
