// Tasks, in the format that was asked for.
import { statusLine, statusRows } from "./format.ts";
import { prometheus } from "./prometheus.ts";
import type { TaskStatus } from "./tasks.ts";

export type Format = "text" | "json" | "prometheus";
export const FORMATS: Format[] = ["text", "json", "prometheus"];

export function render(tasks: TaskStatus[], format: Format, single: boolean, indent?: number): string {
  if (format === "prometheus") return prometheus(tasks, Date.now());
  if (format === "json") return JSON.stringify(single ? (tasks[0] ?? null) : tasks, null, indent);
  if (!single) return statusRows(tasks, Date.now()).flat().join("\n");
  return tasks[0] ? statusLine(tasks[0]) : "no such task yet";
}
