// tasks/<task>/wake: a prompt that the task's open session is to give itself, once.
import { existsSync, rmSync } from "node:fs";
import { taskPath } from "./paths.ts";
import { readText } from "./read.ts";
import { writeText } from "./write.ts";

export function queuePrompt(task: string, prompt: string): void {
  writeText(taskPath(task, "wake"), prompt);
}

export function takeQueuedPrompt(task: string): string | undefined {
  const file = taskPath(task, "wake");
  const prompt = existsSync(file) ? readText(file) : undefined;
  if (prompt !== undefined) rmSync(file, { force: true });
  return prompt;
}
