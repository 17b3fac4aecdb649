import { putInBag, takeFromBag, visitBag, sizeOfBag, type Bag } from '../engine/contracts/bag.ts';

/** A word is filed under so many of its characters in a row, at seven bits each. */
const [GRAM, BITS] = [4, 7];
const MARKS_FOR_EACH = 32;

/** By UTF-16 unit: a number from 1 to 127 that is the same in any letter case. Worked out when first needed. */
const classes = new Uint8Array(2 ** 16);

function classOf(code: number): number {
  if (classes[code]) return classes[code];
  const character = String.fromCharCode(code);
  const upper = character.toUpperCase();
  return (classes[code] = 1 + ((upper.length === 1 ? upper : character).toLowerCase().charCodeAt(0) % 127));
}

function gramOf(word: string, end: number): number {
  let gram = 0;
  for (let at = Math.max(0, end - GRAM); at < end; at++) gram = (gram << BITS) | classOf(word.charCodeAt(at));
  return gram;
}

export interface Filed<Item> {
  readonly word: string;
  /** Where in the word the characters end that it is filed under. */
  readonly end: number;
  readonly item: Item;
}

interface Search<Item> {
  readonly text: string;
  /** Where the characters at hand end. */
  end: number;
  found: Set<Item> | undefined;
}

function takeIfThere<Item>({ word, end, item }: Filed<Item>, search: Search<Item>): void {
  const { text } = search;
  const start = search.end - end;
  if (start < 0 || start + word.length > text.length || search.found?.has(item)) return;
  for (let at = 0; at < word.length; at++)
    if (classOf(text.charCodeAt(start + at)) !== classOf(word.charCodeAt(at))) return;
  (search.found ??= new Set()).add(item);
}

/**
 * Finds which of any number of words a text may hold, in one pass over it. It never misses one, in any letter case. Unlike
 * Aho and Corasick's automaton it takes a word more or less at once, and its table stays in the processor's cache.
 */
export class WordIndex<Item> {
  private readonly all = new Set<Filed<Item>>();
  private readonly byGram = new Map<number, Bag<Filed<Item>>>();
  /** By the hash of a gram: whether the Map may have it. Nearly every place in a text stops here. */
  private marks = new Uint8Array(0);
  private shift = 0;
  private marked = 0;
  /** One for each length of gram that is in use. */
  private masks: number[] = [];

  add(word: string, item: Item): Filed<Item> {
    // Under its least used gram, so that words which share a part, as paths do, are still told apart.
    const loadAt = (end: number): number => sizeOfBag(this.byGram.get(gramOf(word, end)));
    let end = word.length;
    for (let other = end - 1; other >= GRAM && loadAt(end) > 0; other--) if (loadAt(other) < loadAt(end)) end = other;
    const filed = { word, end, item };
    this.all.add(filed);
    putInBag(this.byGram, gramOf(word, end), filed);
    if (++this.marked * MARKS_FOR_EACH <= this.marks.length) this.mark(filed);
    else this.markAnew();
    return filed;
  }

  remove(filed: Filed<Item>): void {
    this.all.delete(filed);
    takeFromBag(this.byGram, gramOf(filed.word, filed.end), filed);
  }

  /** Adds to `found`, which is made when the first is. */
  find(text: string, found: Set<Item> | undefined): Set<Item> | undefined {
    const { marks, shift, byGram } = this;
    const search = { text, end: 0, found };
    for (const mask of this.masks) {
      for (let at = 0, gram = 0; at < text.length; at++) {
        const code = text.charCodeAt(at);
        gram = ((gram << BITS) | (classes[code] || classOf(code))) & mask;
        if (!marks[Math.imul(gram, 0x9e3779b1) >>> shift]) continue;
        search.end = at + 1;
        visitBag(byGram.get(gram), takeIfThere, search);
      }
    }
    return search.found;
  }

  private mark({ word, end }: Filed<Item>): void {
    const mask = 2 ** (BITS * Math.min(GRAM, end)) - 1;
    if (!this.masks.includes(mask)) this.masks.push(mask);
    this.marks[Math.imul(gramOf(word, end), 0x9e3779b1) >>> this.shift] = 1;
  }

  /** With room for as many again, and without the marks of those that have gone. */
  private markAnew(): void {
    const bits = Math.ceil(Math.log2(2 * MARKS_FOR_EACH * this.all.size));
    [this.marks, this.shift, this.marked, this.masks] = [new Uint8Array(2 ** bits), 32 - bits, this.all.size, []];
    for (const filed of this.all) this.mark(filed);
  }
}
