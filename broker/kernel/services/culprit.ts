/** The note that says which part of a plug-in took the broker with it. It lies in the plug-in's folder. */
export const CULPRIT_FILE = '.culprit';

/** What the note holds, if not the id of a service that was starting. */
export const [LOADING, RUNNING] = ['loading', 'running'];

/** A plug-in's folder has a random name of this form, by which a stack trace shows whose code it ran. */
export function pluginFolderIn(stack: string): string | undefined {
  return /[\\/]plugins[\\/]([\da-f]{16})[\\/]/.exec(stack)?.[1];
}
