/** All that passes between the window's preload script and the main process. */
export const CONNECT = 'tocsin:connect';
export const TARGET = 'tocsin:target';
export const ATTACH = 'tocsin:attach';
export const DETACH = 'tocsin:detach';
export const CHOOSE_PATH = 'tocsin:choose-path';
export const SHOW = 'tocsin:show';
export const COMMAND = 'tocsin:command';
