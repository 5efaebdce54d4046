// Reading state, which may be absent or damaged.
import { constants, readdirSync, readFileSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";

/** The result of `action`, or undefined if it throws. */
export function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** Whether `action` ran without throwing. */
export function succeeds(action: () => unknown): boolean {
  try {
    action();
    return true;
  } catch {
    return false;
  }
}

/** Does not wait on a pipe that stands where a file should. */
export const READ = constants.O_RDONLY | constants.O_NONBLOCK;
export const READ_NO_LINK = READ | constants.O_NOFOLLOW;

export function readText(path: string, flags: number = READ): string | undefined {
  return attempt(() => readFileSync(path, { encoding: "utf8", flag: flags as unknown as string }));
}

export function readJson<T>(path: string, isValid: (value: unknown) => value is T, flags?: number): T | undefined {
  const text = readText(path, flags);
  const value: unknown = text && attempt(() => JSON.parse(text));
  return isValid(value) ? value : undefined;
}

export function listFolder(path: string): string[] {
  return attempt(() => readdirSync(path)) ?? [];
}

/** An absolute path with its links resolved, as far as it exists. */
export function realPath(path: string): string {
  return attempt(() => realpathSync.native(path)) ?? join(realPath(dirname(path)), basename(path));
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
