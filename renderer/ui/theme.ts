import { create } from 'zustand';

export type Theme = 'light' | 'dark';

const KEY = 'tocsin.theme';
const prefersDark = matchMedia('(prefers-color-scheme: dark)');
const systemTheme = (): Theme => (prefersDark.matches ? 'dark' : 'light');

export const useTheme = create<Theme>(systemTheme);

function apply(): void {
  const chosen = localStorage.getItem(KEY);
  const theme = chosen === 'light' || chosen === 'dark' ? chosen : systemTheme();
  document.documentElement.style.colorScheme = theme;
  useTheme.setState(theme);
}

/** Choosing the system's own theme goes back to following the system. */
export function chooseTheme(theme: Theme): void {
  if (theme === systemTheme()) localStorage.removeItem(KEY);
  else localStorage.setItem(KEY, theme);
  apply();
}

prefersDark.addEventListener('change', apply);
apply();
