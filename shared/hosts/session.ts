// Reading a session the same way on both hosts.
import { nameOf } from "../models.ts";
import { isRecord } from "../read.ts";
import type { Context, Entry, Message } from "./types.ts";

export interface Branch {
  getLeafId(): string | null;
  getEntry(id: string): unknown;
}

/** The current branch, newest first. Fetching it whole costs tens of milliseconds in a long session. */
export function* newestFirst(branch: Branch): Generator<Entry> {
  for (let id = branch.getLeafId(); id; ) {
    const entry = branch.getEntry(id) as Entry | undefined;
    if (!entry) return;
    yield entry;
    id = entry.parentId;
  }
}

export function newest(branch: Branch, matches: (entry: Entry) => boolean): Entry | undefined {
  for (const entry of newestFirst(branch)) if (matches(entry)) return entry;
  return undefined;
}

export function textOf({ content = "" }: Message): string {
  if (typeof content === "string") return content;
  return content.flatMap((block) => (block.type === "text" ? [block.text ?? ""] : [])).join("\n");
}

export function liveModel(ctx: Context): string | undefined {
  return ctx.model && nameOf(ctx.model);
}

/** The model named in a stream's frame: chat completions, Anthropic, OpenAI Responses or Google. */
export function modelIn(frame: unknown): string | undefined {
  if (!isRecord(frame)) return undefined;
  const { model = frame.modelVersion } = [frame.message, frame.response].find(isRecord) ?? frame;
  return typeof model === "string" && model ? model : undefined;
}

export function blockedFor(reason: string | undefined): { block: true; reason: string } | undefined {
  return reason ? { block: true, reason } : undefined;
}
