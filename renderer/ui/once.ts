/**
 * A double click, or a held Enter, does a thing once. Its second half would do it again, or hit whatever has come to lie
 * under the pointer. Buttons that change nothing, such as those that step or zoom, can be pressed as fast as one likes.
 */
let hasActed = false;

/** Says that the click or the key that was last pressed has changed something. */
export function acted(): void {
  hasActed = true;
}

function guard(event: Event, isRepeat: boolean): void {
  if (!isRepeat) hasActed = false;
  else if (hasActed) {
    event.preventDefault();
    event.stopPropagation();
  }
}

export function guardRepeats(): void {
  // A click that a key or a label has caused counts no presses.
  addEventListener('click', (event) => event.detail && guard(event, event.detail > 1), true);
  addEventListener('keydown', (event) => event.key === 'Enter' && guard(event, event.repeat), true);
  addEventListener('submit', acted, true);
}
