// The time, read two ways. The date can be set; the machine's uptime cannot, and every process sees the same one.
import { uptime } from "node:os";
import { readText } from "./read.ts";

export interface Clock {
  /** Epoch milliseconds. */
  at: number;
  uptimeMs: number;
}

export function readClock(): Clock {
  // On Linux, Bun's `uptime` gives whole seconds.
  const seconds = Number.parseFloat(readText("/proc/uptime") ?? "") || uptime();
  return { at: Date.now(), uptimeMs: Math.round(seconds * 1000) };
}
