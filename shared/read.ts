// Reading state, which may be absent or damaged.
import { readdirSync, readFileSync, realpathSync, type Stats, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";

const STATE_FILE_BYTES = 16 << 20;

/** The result of `action`, or undefined if it throws. */
export function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** Anything but a regular file of a sane size counts as absent; reading a pipe would hang. */
export function readText(path: string, known?: Stats): string | undefined {
  return attempt(() => {
    const stats = known ?? statSync(path, { throwIfNoEntry: false });
    return stats?.isFile() && stats.size <= STATE_FILE_BYTES ? readFileSync(path, "utf8") : undefined;
  });
}

export function readJson<T>(path: string, isValid: (value: unknown) => value is T, known?: Stats): T | undefined {
  const text = readText(path, known);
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

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
