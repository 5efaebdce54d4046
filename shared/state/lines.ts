// Reads a file a line at a time, in bounded memory. No file stays open between chunks, so thousands can be read at once.
import { closeSync, openSync, readSync } from "node:fs";
import { READ } from "./read.ts";

const NEWLINE = 10;

function readAt(file: string, position: number, into: Buffer): number {
  const descriptor = openSync(file, READ);
  try {
    return readSync(descriptor, into, 0, into.length, position);
  } finally {
    closeSync(descriptor);
  }
}

/** Each line is a view of one buffer, and is valid only until the next. */
export function* linesOf(file: string, chunkBytes: number, from = 0): Generator<Buffer> {
  let buffer = Buffer.allocUnsafe(chunkBytes);
  let position = from;
  let held = 0;
  while (true) {
    const count = readAt(file, position, buffer.subarray(held));
    if (count === 0) break;
    position += count;
    const filled = buffer.subarray(0, held + count);
    let start = 0;
    for (let end = filled.indexOf(NEWLINE, held); end >= 0; end = filled.indexOf(NEWLINE, start)) {
      yield filled.subarray(start, end);
      start = end + 1;
    }
    if (start === 0 && filled.length === buffer.length) buffer = Buffer.allocUnsafe(buffer.length * 2);
    held = filled.copy(buffer, 0, start);
  }
  if (held > 0) yield buffer.subarray(0, held);
}
