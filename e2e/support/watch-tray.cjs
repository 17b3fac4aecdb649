// Loaded before the app, since Electron has no way to ask for a tray, or for what it was given.
// eslint-disable-next-line typescript/no-require-imports -- Electron preloads only CommonJS.
const { Tray } = require('electron');

globalThis.tray = {};
for (const [method, name] of Object.entries({ setToolTip: 'toolTip', setContextMenu: 'menu' })) {
  const set = Tray.prototype[method];
  Tray.prototype[method] = function (value) {
    set.call(this, value);
    globalThis.tray[name] = value;
  };
}
