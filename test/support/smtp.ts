import { onTestFinished } from 'vitest';
import { startSmtpServer } from './smtp-server.ts';

/** Until the test ends. The server stands apart, since Playwright's tests use it too and cannot import Vitest. */
export async function startSmtp(options?) {
  const smtp = await startSmtpServer(options);
  onTestFinished(smtp.close);
  return smtp;
}
