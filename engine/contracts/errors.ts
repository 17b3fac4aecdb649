import type { Problem } from '../language/index.ts';

/** A refusal as it travels: RFC 9457's `application/problem+json`. */
export interface ProblemDetails {
  status: number;
  title: string;
  /** Names the cause, and how to mend it. */
  detail: string;
  /** For text that is wrong: where the first fault is, and all that were found. */
  line?: number;
  column?: number;
  problems?: Problem[];
  /** For a stop that would break something: the ids of those subscriptions and services. */
  affected?: { subscriptions: string[]; services: string[] };
  /** For a precondition that does not hold: the revision that the thing has now, or null if it does not exist. */
  revision?: string | number | null;
}

type Extras = Omit<ProblemDetails, 'status' | 'title' | 'detail'>;

/** A refusal whose message is written for the user. Any other error is a fault of ours. */
export class TocsinError extends Error {
  override readonly name = 'TocsinError';
  readonly status: number = 500;
  readonly title: string = 'Internal error';

  constructor(
    detail: string,
    readonly extras: Extras = {},
  ) {
    super(detail);
  }
}

export class InputError extends TocsinError {
  override readonly status = 400;
  override readonly title = 'Bad input';
}

export class UnauthorizedError extends TocsinError {
  override readonly status = 401;
  override readonly title = 'Not signed in';
}

export class ForbiddenError extends TocsinError {
  override readonly status = 403;
  override readonly title = 'Not allowed';
}

export class NotFoundError extends TocsinError {
  override readonly status = 404;
  override readonly title = 'Not found';
}

export class ConflictError extends TocsinError {
  override readonly status = 409;
  override readonly title = 'Conflict';
}

/** A save or a delete was based on a revision that is not the stored one. Nothing was changed. */
export class PreconditionError extends TocsinError {
  override readonly status = 412;
  override readonly title = 'Precondition failed';
}

export class TooLargeError extends TocsinError {
  override readonly status = 413;
  override readonly title = 'Too large';
}

/** A bound on a count or a rate was reached. */
export class LimitError extends TocsinError {
  override readonly status = 429;
  override readonly title = 'Limit reached';
}

/** It may work later: a service is stopped, the disk is full, or the connection is lost. */
export class UnavailableError extends TocsinError {
  override readonly status = 503;
  override readonly title = 'Unavailable';
}

const CLASSES = new Map<number, typeof TocsinError>([
  [400, InputError],
  [401, UnauthorizedError],
  [403, ForbiddenError],
  [404, NotFoundError],
  [409, ConflictError],
  [412, PreconditionError],
  [413, TooLargeError],
  [429, LimitError],
  [503, UnavailableError],
]);

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function toProblemDetails(error: unknown): ProblemDetails {
  const { status, title, message, extras } = error instanceof TocsinError ? error : new TocsinError(messageOf(error));
  return { status, title, detail: message, ...extras };
}

export function fromProblemDetails({ status, title: _title, detail, ...extras }: ProblemDetails): TocsinError {
  return new (CLASSES.get(status) ?? TocsinError)(detail, extras);
}
