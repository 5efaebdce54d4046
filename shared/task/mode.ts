/** Whether a host in this mode runs its prompts and exits, with nobody to give it another. */
export function isHeadless({ mode }: { mode?: string }): boolean {
  return mode !== "tui" && mode !== "rpc";
}
