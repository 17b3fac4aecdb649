/** The order in which an exchange's incoming messages may come. The parts of all but a choice come one after another. */
export type Sequence =
  | { kind: 'step'; message: string }
  | { kind: 'sequence' | 'choice' | 'optional' | 'repeat'; parts: Sequence[] };

/** A state of a nondeterministic automaton. One with no message is passed without any. */
interface Point {
  message?: string;
  next: Point[];
}

const END: Point = { next: [] };

function link(sequence: Sequence, then: Point): Point {
  if (sequence.kind === 'step') return { message: sequence.message, next: [then] };
  const { kind, parts } = sequence;
  const inOrder = (last: Point): Point => parts.reduceRight((next, part) => link(part, next), last);
  if (kind === 'choice') return { next: parts.map((part) => link(part, then)) };
  if (kind === 'sequence') return inOrder(then);
  const fork: Point = { next: [] };
  fork.next = [inOrder(kind === 'repeat' ? fork : then), then];
  return fork;
}

/** Where an exchange stands: every step that could be next. So a description need not say early which branch is meant. */
export class Position {
  private readonly points = new Set<Point>();

  private constructor(from: Point[]) {
    const reached = new Set(from);
    for (const point of reached) {
      if (point.message !== undefined || point === END) this.points.add(point);
      else for (const next of point.next) reached.add(next);
    }
  }

  static startOf(sequence: Sequence): Position {
    return new Position([link(sequence, END)]);
  }

  get mayEnd(): boolean {
    return this.points.has(END);
  }

  get expected(): string[] {
    return [...new Set([...this.points].flatMap(({ message }) => message ?? []))].sort();
  }

  /** Undefined if the message is out of sequence, and this very position if it changes nothing. */
  after(message: string): Position | undefined {
    const taken = [...this.points].flatMap((point) => (point.message === message ? point.next : []));
    if (!taken.length) return undefined;
    const next = new Position(taken);
    const isSame = next.points.size === this.points.size && [...next.points].every((point) => this.points.has(point));
    return isSame ? this : next;
  }
}
