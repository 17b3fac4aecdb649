/** Markup in which every value is text, unless it was made here too. */
export class Html {
  constructor(readonly markup: string) {}
}

type Piece = Html | string | number | false | null | undefined | readonly Piece[];

function print(piece: Piece): string {
  if (piece instanceof Html) return piece.markup;
  if (piece === false || piece === null || piece === undefined) return '';
  if (typeof piece === 'object') return piece.map(print).join('');
  return String(piece).replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);
}

export function markup(texts: TemplateStringsArray, ...pieces: Piece[]): Html {
  return new Html(texts.reduce((all, text, index) => all + print(pieces[index - 1]) + text));
}

export const hidden = (fields: Record<string, string | number>): Html[] =>
  Object.entries(fields).map(([name, value]) => markup`<input type="hidden" name="${name}" value="${value}">`);
