// Reading a session the same way on both hosts.
import { keyOf, nameOf, splitName } from "../models.ts";
import type { Entry, Message } from "../state/entries.ts";
import { attempt, isObject } from "../state/read.ts";
import { wrapMethod } from "./patches.ts";
import type { Activity, Context, Cost, Model } from "./types.ts";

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

export function costOf({ provider, model, usage }: Pick<Message, "provider" | "model" | "usage">): Cost {
  return { model: `${provider}/${model}`, usd: usage?.cost.total ?? 0, tokens: usage?.totalTokens };
}

export function liveModel(ctx: Context): string | undefined {
  return ctx.model && nameOf(ctx.model);
}

/** The model named in a request, or in a stream's frame: chat completions, Anthropic, OpenAI Responses or Google. */
export function modelIn(frame: unknown): string | undefined {
  if (!isObject(frame)) return undefined;
  const { modelVersion, model = modelVersion } = [frame.message, frame.response].find(isObject) ?? frame;
  return typeof model === "string" && model ? model : undefined;
}

export const RATE_LIMITS_FRAME = "codex.rate_limits";

export function blockedFor(reason: string | undefined): { block: true; reason: string } | undefined {
  return reason ? { block: true, reason } : undefined;
}

export function replacedBy(text: string | undefined): { content: { type: "text"; text: string }[] } | undefined {
  return text ? { content: [{ type: "text", text }] } : undefined;
}

export const SWITCHES_UNSEEN = "a switch of model is seen only at the next request, and is taken for the user's own.";

export function logsSwitches({ sessionManager }: Context): boolean {
  return "appendModelChange" in sessionManager;
}

/**
 * Calls `handler` as each switch of model is logged, with the rest of the entry. No event tells as much: omp has none,
 * and Pi's skips a choice of the model that is already live. Returns the function that stops it.
 */
export function onModelEntry(ctx: Context, handler: (...details: unknown[]) => void): () => void {
  if (!logsSwitches(ctx)) return () => undefined;
  const log = ctx.sessionManager as unknown as { appendModelChange(...args: unknown[]): unknown };
  return wrapMethod(log, "appendModelChange", (append) => (...args) => {
    const id = append(...args);
    attempt(() => handler(...args.slice(1)));
    return id;
  });
}

/** Exact but for letter case. The hosts' own matching is fuzzy, and could reach any model. */
export function findModel<Ctx extends Context>(ctx: Ctx, name: string): Ctx["model"] {
  const { provider, id } = splitName(name);
  const key = keyOf(name);
  const registry = ctx.modelRegistry;
  return (registry.find(provider, id) ??
    registry.getAll().find((model) => nameOf(model).toLowerCase() === key)) as Ctx["model"];
}

/** The model, if the host knows it and has credentials for it. */
export function usableModel(ctx: Context, name: string): Model | undefined {
  // Pi sends an id that it does not know as it was typed.
  const model = name === liveModel(ctx) ? ctx.model : findModel(ctx, name);
  return model && ctx.modelRegistry.hasConfiguredAuth(model as never) ? model : undefined;
}

export function activityOf(kind: Activity["kind"], isOver: boolean, event: object): Activity {
  const { approvalId, reviewId, toolCallId, toolName } = event as Record<string, string | undefined>;
  return { kind, isOver, id: approvalId ?? reviewId ?? toolCallId, name: toolName };
}
