import type { Block, Message } from "../../../shared/state/entries.ts";
import { isObject } from "../../../shared/state/read.ts";
import { ERROR_CHARS } from "../../../shared/text/text.ts";
import type { Reported } from "./failure.ts";

/** A reply that is cut off this near the window's end is an overflow, which the host mends by compacting. */
const FULL_SHARE = 0.9;

/** Whether a reply that ended in good order holds nothing but thinking. */
export function isNoAnswer({ content, stopReason, usage }: Message, window: number | null | undefined): boolean {
  if (stopReason !== "stop" && stopReason !== "length") return false;
  const says = (block: Block): boolean =>
    block.type === "text" ? Boolean(block.text?.trim()) : !/thinking/i.test(block.type);
  if (!Array.isArray(content) || content.some(says)) return false;
  return stopReason === "stop" || !window || (usage?.totalTokens ?? 0) < window * FULL_SHARE;
}

/** The error in a frame of a stream, as JSON. */
export function errorIn(frame: unknown): string | undefined {
  if (!isObject(frame)) return undefined;
  // The rest of a failed response repeats the request.
  if (frame.type === "response.failed")
    return isObject(frame.response) ? JSON.stringify({ error: frame.response.error }) : undefined;
  return frame.type === "error" || frame.error ? JSON.stringify(frame) : undefined;
}

/** Leaves the response's body to be read again. */
export async function refusalIn(response: Response): Promise<Pick<Reported, "status" | "headers" | "body">> {
  if (response.ok) return { status: undefined, headers: undefined, body: undefined };
  const text = await response
    .clone()
    .text()
    .catch(() => "");
  return {
    status: response.status,
    headers: Object.fromEntries(response.headers),
    body: text.slice(0, ERROR_CHARS).trim(),
  };
}
