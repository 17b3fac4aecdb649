import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { startConnection } from '../connection/connection.ts';
import { guardRepeats } from '../ui/once.ts';
import { App } from './App.tsx';

export function startConsole(): void {
  guardRepeats();
  startConnection();
  createRoot(document.getElementById('root')!).render(
    <StrictMode>
      <App />
    </StrictMode>,
  );
}
