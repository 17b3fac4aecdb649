import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';

export default defineConfig({
  root: import.meta.dirname,
  base: './',
  plugins: [react()],
  worker: { format: 'es' },
  build: {
    outDir: '../dist/console',
    emptyOutDir: true,
    // The first versions with light-dark(), which the design tokens are written in.
    target: ['chrome123', 'firefox120', 'safari17.5'],
    // The content security policy allows no inline fonts.
    assetsInlineLimit: 0,
    // The views are one chunk, so that none has to be fetched from a broker that has gone.
    chunkSizeWarningLimit: 2000,
    reportCompressedSize: false,
    rolldownOptions: {
      // The API's schemas take long to build, so only those that the console names are kept.
      treeshake: { moduleSideEffects: [{ test: /[\\/](api|contracts|formats)([\\/]|\.ts$)/, sideEffects: false }] },
      // Libraries carry directives for React's compiler and for servers, which mean nothing in this bundle.
      onLog: (level, log, report) => (log.code === 'MODULE_LEVEL_DIRECTIVE' ? undefined : report(level, log)),
    },
  },
});
