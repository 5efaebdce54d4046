// Tasks, in the format that was asked for.
import { type Screen, statusLine, statusTable } from "./format.ts";
import { prometheus } from "./prometheus.ts";
import type { TaskStatus } from "./tasks.ts";

export type Format = "text" | "json" | "prometheus";
export const FORMATS: Format[] = ["text", "json", "prometheus"];

export function screenOf(): Screen | undefined {
  if (!process.stdout.isTTY) return undefined;
  return { columns: process.stdout.columns || 120, colour: process.stdout.hasColors() };
}

export function render(tasks: TaskStatus[], format: Format, single: boolean, indent?: number): string {
  if (format === "prometheus") return prometheus(tasks, Date.now());
  if (format === "json") return JSON.stringify(single ? (tasks[0] ?? null) : tasks, null, indent);
  if (!single) return statusTable(tasks, Date.now(), screenOf());
  return tasks[0] ? statusLine(tasks[0]) : "no such task yet";
}
