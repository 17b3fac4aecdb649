import { config } from 'zod';

// Zod otherwise tries `new Function` as its first schema is made, which the content security policy reports.
config({ jitless: true });
