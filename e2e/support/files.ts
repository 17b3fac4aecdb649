/** Files on their way into the console, and out of it. */
import { readFileSync } from 'node:fs';
import type { ElectronApplication, Locator, Page } from '@playwright/test';

/** Clicks something that asks for files, and gives it these. */
export async function chooseFiles(opener: Locator, files: Record<string, string | Buffer>) {
  const [chooser] = await Promise.all([opener.page().waitForEvent('filechooser'), opener.click()]);
  const mimeType = 'application/octet-stream';
  await chooser.setFiles(Object.entries(files).map(([name, body]) => ({ name, mimeType, buffer: Buffer.from(body) })));
}

export async function dropFile(target: Locator, name: string, text: string) {
  const dataTransfer = await target.page().evaluateHandle(
    ([name, text]) => {
      const data = new DataTransfer();
      data.items.add(new File([text], name));
      return data;
    },
    [name, text],
  );
  for (const type of ['dragover', 'drop']) await target.dispatchEvent(type, { dataTransfer });
}

/** The file that a click makes the page save. The desktop app is told where, in place of its dialog. */
export async function savedBy({ page, app }: { page: Page; app?: ElectronApplication }, control: Locator) {
  const read = ({ name, path }: { name: string; path: string }) => ({ name, bytes: readFileSync(path) });
  if (!app) {
    const [download] = await Promise.all([page.waitForEvent('download'), control.click()]);
    return read({ name: download.suggestedFilename(), path: await download.path() });
  }
  const saving = await app.evaluateHandle(({ app, session }) => ({
    file: new Promise<{ name: string; path: string }>((resolve) =>
      session.defaultSession.once('will-download', (_event, item) => {
        const name = item.getFilename();
        const path = `${app.getPath('userData')}/${name}`;
        item.setSavePath(path);
        item.once('done', () => resolve({ name, path }));
      }),
    ),
  }));
  await control.click();
  return read(await saving.evaluate(({ file }) => file));
}
