/** All that passes between the window's preload script and the main process. */
export const CONNECT = 'tocsin:connect';
export const TOKEN = 'tocsin:token';
export const SHOW = 'tocsin:show';
