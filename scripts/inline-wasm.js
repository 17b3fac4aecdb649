// esbuild cannot import a .wasm file as a module, which is how wasm-pack ships a library. This plug-in puts it in the bundle.
import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';

function moduleText(bytes) {
  const compiled = new WebAssembly.Module(bytes);
  const paths = [...new Set(WebAssembly.Module.imports(compiled).map(({ module }) => JSON.stringify(module)))];
  const names = WebAssembly.Module.exports(compiled).map(({ name }) => name);
  return `
    ${paths.map((path, index) => `import * as import${index} from ${path};`).join('\n')}
    const compiled = new WebAssembly.Module(Buffer.from('${bytes.toString('base64')}', 'base64'));
    const imports = { ${paths.map((path, index) => `${path}: import${index}`).join(', ')} };
    export const { ${names.join(', ')} } = new WebAssembly.Instance(compiled, imports).exports;`;
}

export const inlineWasm = {
  name: 'inline-wasm',
  setup({ onLoad }) {
    onLoad({ filter: /\.wasm$/ }, ({ path }) => ({
      contents: moduleText(readFileSync(path)),
      resolveDir: dirname(path),
    }));
  },
};
