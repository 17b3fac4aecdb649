/** Files on their way into the console, and out of it. */
import { type Locator, type Page } from '@playwright/test';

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

/** What a click would save. It is caught in the page, since the desktop app would open the system's dialog. */
export async function savedBy(page: Page, control: Locator) {
  const caught = await page.evaluateHandle(() => ({
    file: new Promise<{ name: string; bytes: number[] }>((resolve) => {
      const { createObjectURL } = URL;
      let saved: Blob;
      URL.createObjectURL = (blob) => createObjectURL((saved = blob as Blob));
      HTMLAnchorElement.prototype.click = async function () {
        URL.createObjectURL = createObjectURL;
        Reflect.deleteProperty(HTMLAnchorElement.prototype, 'click');
        resolve({ name: this.download, bytes: [...new Uint8Array(await saved.arrayBuffer())] });
      };
    }),
  }));
  await control.click();
  const { name, bytes } = await caught.evaluate(({ file }) => file);
  return { name, bytes: Buffer.from(bytes) };
}
