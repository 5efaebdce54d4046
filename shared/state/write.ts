// Writing state: private to the user, and whole or not at all.
import { closeSync, existsSync, fsyncSync, mkdirSync, openSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import writeFileAtomic from "write-file-atomic";

export interface WriteOptions {
  /** Survive a power cut too, at the price of two disk flushes. */
  durable?: boolean;
}

export function makeFolder(path: string): void {
  mkdirSync(path, { recursive: true, mode: 0o700 });
}

export function writeText(path: string, text: string | Uint8Array, { durable = false }: WriteOptions = {}): void {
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

export function writeJson(path: string, value: { version: number }, options?: WriteOptions): void {
  writeText(path, `${JSON.stringify(value, null, 2)}\n`, options);
}
