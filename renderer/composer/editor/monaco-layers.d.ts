// Monaco has no types for its inner modules. They are imported only to be run.
declare module 'monaco-editor/editor/*';
declare module 'monaco-editor/platform/*';
