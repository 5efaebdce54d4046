// Where evenkeel keeps things.
import { homedir } from "node:os";
import { isAbsolute, join, relative, resolve } from "node:path";

export function expandHome(path: string): string {
  return path.replace(/^~(?=\/|$)/, homedir);
}

/** XDG says to ignore a relative value, which would also let the working directory choose the policy. */
function xdg(value: string | undefined, underHome: string): string {
  return join(value && isAbsolute(value) ? value : join(homedir(), underHome), "evenkeel");
}

export function policyPath(): string {
  const { EVENKEEL_POLICY, XDG_CONFIG_HOME } = process.env;
  return EVENKEEL_POLICY ? resolve(expandHome(EVENKEEL_POLICY)) : join(xdg(XDG_CONFIG_HOME, ".config"), "policy.yml");
}

let stateFolder: string | undefined;

/** Each part must be a safe name. The folder is fixed at first use, before a host can change directory. */
export function statePath(...parts: string[]): string {
  stateFolder ??= process.env.EVENKEEL_HOME
    ? resolve(expandHome(process.env.EVENKEEL_HOME))
    : xdg(process.env.XDG_STATE_HOME, ".local/state");
  return [stateFolder, ...parts].join("/");
}

export function taskPath(task: string, ...parts: string[]): string {
  return statePath("tasks", task, ...parts);
}

/** What decides how a task is started. It lies apart from the task's folder, which its host must be able to write. */
export function launchPath(task: string, ...parts: string[]): string {
  return statePath("launches", task, ...parts);
}

/** A launch that has a wrapper or a check is also kept outside the state folder, which a sandbox may let its agent write. */
export function guardedLaunchPath(task: string): string {
  // No variable moves it, so a shell and the timer agree on it.
  const stateFolderName = encodeURIComponent(statePath()).slice(-200);
  return join(homedir(), ".local/share/evenkeel/launches", stateFolderName, `${task}.json`);
}

/** Where a task's live-model record is, unless it was put elsewhere. */
export function recordPath(task: string): string {
  return taskPath(task, "live-model");
}

export const NAME_RULE = "up to 100 letters, digits, dots, dashes and underscores, starting with a letter or digit";

export function isSafeName(name: string): boolean {
  return /^[a-z\d][\w.-]{0,99}$/i.test(name);
}

/** Whether `path` is `folder` or lies under it. */
export function isWithin(folder: string, path: string): boolean {
  return !/^\.\.(\/|$)/.test(relative(folder, path));
}
