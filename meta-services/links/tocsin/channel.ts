import {
  LimitError,
  TooLargeError,
  UnavailableError,
  fromProblemDetails,
  messageOf,
  parseJson,
  stringifyJson,
  toProblemDetails,
  type Limits,
  type MeshAnswer,
} from '../../../sdk/internal.ts';
import { Frame, checked, type Greeting, type Question } from './shapes.ts';

/** In characters. However it is escaped, a piece fits the smallest message that the native protocol can be set to take. */
const PIECE = 16_000;
const MAX_OPEN_QUESTIONS = 10_000;
const MAX_DEPTH = 1100;

export const maxFrameOf = ({ maxEventBytes }: Limits): number => 8 * (maxEventBytes + 2 ** 20);

export interface Piece {
  text: string;
  more?: boolean | undefined;
}

/** The connection under a channel, whichever end dialled it. */
export interface Wire {
  readonly far: Greeting;
  readonly address: string;
  send(piece: Piece): void;
  /** Ends it, and so has the channel closed. */
  fail(reason: unknown): void;
}

/** Questions and answers, both ways, between two neighbours. */
export class Channel {
  /** Seconds since anything came. */
  silence = 0;
  private readonly open = new Map<number, { resolve(answer: MeshAnswer): void; reject(error: unknown): void }>();
  private lastAsked = 0;
  private answering = 0;
  private start = '';
  private closed: UnavailableError | undefined;

  constructor(
    readonly wire: Wire,
    private readonly maxFrame: number,
    private readonly answer: (question: Question) => Promise<MeshAnswer>,
  ) {}

  /** It throws, rather than rejects, if nothing was sent. */
  ask(question: Question): Promise<MeshAnswer> {
    if (this.closed) throw this.closed;
    if (this.open.size >= MAX_OPEN_QUESTIONS) throw new LimitError('Too many questions are open on a link.');
    this.write({ ask: ++this.lastAsked, ...question });
    return new Promise((resolve, reject) => this.open.set(this.lastAsked, { resolve, reject }));
  }

  receive({ text, more }: Piece): void {
    if (this.closed) return;
    this.silence = 0;
    try {
      const whole = this.start + text;
      if (whole.length > this.maxFrame) throw new TooLargeError('It has sent more at once than it was told it may.');
      this.start = more ? whole : '';
      if (!more) this.take(checked(Frame, parseJson(whole, MAX_DEPTH)));
    } catch (error) {
      this.wire.fail(error);
    }
  }

  close(reason: unknown): void {
    this.closed ??= new UnavailableError(`The link to ${this.wire.address} is down: ${messageOf(reason)}`);
    for (const asked of this.open.values()) asked.reject(this.closed);
    this.open.clear();
  }

  private take(frame: Frame): void {
    if ('ask' in frame) {
      if (++this.answering > MAX_OPEN_QUESTIONS) throw new LimitError('It has too many questions open.');
      return void this.answer(frame)
        .finally(() => this.answering--)
        .then((fields) => this.write({ answer: frame.ask, fields }))
        .catch((error: unknown) => this.write({ refuse: frame.ask, problem: toProblemDetails(error) }))
        .catch((error: unknown) => this.wire.fail(error));
    }
    const number = 'answer' in frame ? frame.answer : frame.refuse;
    const asked = this.open.get(number);
    this.open.delete(number);
    if ('answer' in frame) asked?.resolve(frame.fields);
    else asked?.reject(fromProblemDetails(frame.problem));
  }

  private write(frame: object): void {
    if (this.closed) return;
    const text = stringifyJson(frame);
    if (text.length > this.wire.far.maxFrame)
      throw new TooLargeError(`An event is far larger than the broker at ${this.wire.address} takes.`);
    for (let at = 0; at < text.length; at += PIECE)
      this.wire.send({ text: text.slice(at, at + PIECE), more: at + PIECE < text.length || undefined });
  }
}
