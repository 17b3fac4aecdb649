import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { startConnection } from '../connection/connection.ts';
import { App } from './App.tsx';

export function startConsole(): void {
  startConnection();
  createRoot(document.getElementById('root')!).render(
    <StrictMode>
      <App />
    </StrictMode>,
  );
}
