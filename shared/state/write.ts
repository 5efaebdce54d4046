// Writing state: private to the user, and whole or not at all.
import {
  close,
  closeSync,
  existsSync,
  fsyncSync,
  mkdirSync,
  openSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { attempt, READ_NO_LINK } from "./read.ts";

export interface WriteOptions {
  /** Survive a power cut too, at the price of two disk flushes. */
  durable?: boolean;
}

export function makeFolder(path: string): void {
  mkdirSync(path, { recursive: true, mode: 0o700 });
}

export function writeText(path: string, text: string, { durable = false }: WriteOptions = {}): void {
  if (!existsSync(dirname(path))) makeFolder(dirname(path));
  // Given the text, the library makes one write and ignores a short one, which is what a full disk gives.
  const tmpfileCreated = (temporary: string): void => writeFileSync(temporary, text);
  writeFileAtomic.sync(path, "", { mode: 0o600, fsync: durable, tmpfileCreated });
  if (!durable) return;
  const folder = openSync(dirname(path), "r");
  try {
    fsyncSync(folder);
  } finally {
    closeSync(folder);
  }
}

/**
 * For a file that is replaced while a turn waits, in a fifth of the time. Most of a rename's cost is freeing the old
 * file, so that is held open, and closed in the background.
 */
export function replaceText(path: string, text: string): void {
  const old = attempt(() => openSync(path, READ_NO_LINK));
  if (old === undefined) {
    writeText(path, text);
    return;
  }
  const temporary = `${path}.${process.pid}-${Date.now()}`;
  try {
    writeFileSync(temporary, text, { mode: 0o600, flag: "wx" });
    renameSync(temporary, path);
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  } finally {
    close(old, () => undefined);
  }
}

export function writeJson(path: string, value: { version: number }, options?: WriteOptions): void {
  writeText(path, `${JSON.stringify(value, null, 2)}\n`, options);
}
