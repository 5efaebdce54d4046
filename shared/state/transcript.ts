// Reads a session file from end to end, in bounded memory. Both hosts drop history in silence if it is damaged.

import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import type { Entry } from "./entries.ts";
import { linesOf } from "./lines.ts";
import { attempt, isObject } from "./read.ts";

const CHUNK_BYTES = 1 << 20;
const LONG_STRING_BYTES = 256;
const NEWLINE = 10;
const SPACE = 32;
const QUOTE = 34;
const BACKSLASH = 92;

/** A line's JSON with its long strings emptied. Parsing an image or a log whole would hold it three times over. */
function outline(line: Buffer): string {
  let text = "";
  let copied = 0;
  let opened = -1;
  for (let at = 0; at < line.length; at++) {
    const byte = line[at] ?? 0;
    if (byte === QUOTE) {
      if (opened >= 0 && at - opened > LONG_STRING_BYTES) {
        text += line.toString("utf8", copied, opened + 1);
        copied = at;
      }
      opened = opened < 0 ? at : -1;
    } else if (byte === BACKSLASH) at++;
    else if (byte < SPACE && opened >= 0) return "";
  }
  return text + line.toString("utf8", copied);
}

function parseEntry(line: Buffer): Entry | undefined {
  const entry: unknown = attempt(() => JSON.parse(line.length > CHUNK_BYTES ? outline(line) : line.toString()));
  return isObject(entry) && typeof entry.type === "string" ? (entry as unknown as Entry) : undefined;
}

export function* entriesOf(file: string, fromByte = 0): Generator<Entry> {
  for (const line of linesOf(file, CHUNK_BYTES, fromByte)) {
    const entry = parseEntry(line);
    if (entry) yield entry;
  }
}

/** Says how the file has lost an entry, if it has. A torn write, or the NULs of a power cut, may lose none. */
export function damageIn(file: string): string | undefined {
  /** Parents that are not simply the entry before, each with the line that first names it. */
  const sought = new Map<string, number>();
  let number = 0;
  let previous = "";
  for (const line of linesOf(file, CHUNK_BYTES)) {
    number++;
    const entry = parseEntry(line);
    if (entry?.parentId && entry.parentId !== previous && !sought.has(entry.parentId))
      sought.set(entry.parentId, number);
    previous = entry?.id ?? previous;
  }
  // Only a session with branches is read twice, which spares keeping every id.
  for (const { id } of sought.size > 0 ? entriesOf(file) : []) {
    if (sought.delete(id) && sought.size === 0) break;
  }
  const [orphan] = sought.values();
  return orphan === undefined
    ? undefined
    : `is corrupt: the entry that line ${orphan} follows on from is damaged or gone`;
}

/** Whether the file ends in a torn line or in NULs, so that its last entries may be lost. */
export function hasDamagedEnd(file: string): boolean {
  const descriptor = openSync(file, "r");
  const last = Buffer.alloc(1);
  try {
    readSync(descriptor, last, 0, 1, fstatSync(descriptor).size - 1);
  } finally {
    closeSync(descriptor);
  }
  return last[0] !== NEWLINE;
}
