import { useSyncExternalStore } from 'react';

/** The address's fragment names the view and what is open in it, as in `#/detection/overheat`. */
export function hrefOf(...route: string[]): string {
  return `#/${route.map(encodeURIComponent).join('/')}`;
}

export function navigate(...route: string[]): void {
  location.hash = hrefOf(...route);
}

function subscribe(changed: () => void): () => void {
  window.addEventListener('hashchange', changed);
  return () => window.removeEventListener('hashchange', changed);
}

export function useRoute(): string[] {
  return currentRoute(useSyncExternalStore(subscribe, () => location.hash));
}

export function currentRoute(hash = location.hash): string[] {
  try {
    const route = hash.split('/').slice(1).map(decodeURIComponent);
    // Bookmarks and remembered windows may name the inbox, whose pages are tabs of Alarms.
    return route[0] === 'inbox' ? ['alarms', route[1] || 'matches', ...route.slice(2)] : route;
  } catch {
    return [];
  }
}
