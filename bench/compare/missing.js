/** A peer program that is not installed. The comparison says how to get it, and goes on without it. */
export class Missing extends Error {
  constructor(name, how) {
    super(`${name} is not installed. To get it: ${how}`);
  }
}
