/** A file, or a part of one, as the calls take it. */
export function base64Of(part: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve((reader.result as string).split(',')[1] ?? '');
    reader.onerror = () => reject(new Error('It cannot be read. Is it a folder, or has it been moved?'));
    reader.readAsDataURL(part);
  });
}
