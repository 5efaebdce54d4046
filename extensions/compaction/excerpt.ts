// What the judge is shown: a bounded slice of the conversation, or nothing if it holds a secret.
// Never the system prompt, thinking, images, attached files, or what goes into a tool or comes out of it.
import { type Branch, newestFirst } from "../../shared/hosts/branch.ts";
import type { Block, Message } from "../../shared/state/entries.ts";
import { namesCredentialFile } from "../../shared/text/credential-files.ts";
import { holdsSecret } from "../../shared/text/secrets.ts";
import { clip, wireBytes } from "./clip.ts";

const BYTES = { user: 8000, recent: 14_000, reply: 4000, summary: 1500, path: 200, least: 64 };
const RECENT_MESSAGES = 64;
/** A reply may repeat what was read shortly before it. */
const MESSAGES_CHECKED = 2 * RECENT_MESSAGES;
const FILES_WRITTEN = 8;
/** How far back user text is looked for, which keeps the cost the same at any length of session. */
const ENTRIES_WALKED = 512;
const WRITING_TOOLS = ["write", "edit"];
const ARGUMENT_CHARS = 4096;

type Recent = { reply: string } | { tool: string; failed: boolean };

export type Excerpt = {
  userMessagesNewestFirst: string[];
  recentOldestFirst: Recent[];
  previousSummary: string | null;
  filesWritten: string[];
  leftOut: string;
};

function textsOf({ content = [] }: Message): string[] {
  return typeof content === "string"
    ? [content]
    : content.flatMap(({ type, text }) => (type === "text" && text ? text : []));
}

function callsOf({ content }: Message): Block[] {
  return Array.isArray(content) ? content.filter(({ type }) => type === "toolCall") : [];
}

function placesIn({ name = "", arguments: args = {} }: Block): unknown[] {
  return WRITING_TOOLS.includes(name)
    ? [args.path]
    : [args.path, args.paths, args.file_path, args.glob, args.command].flat();
}

/** By a tool, by the user's `!command`, or as an `@file`. */
function readsCredentials(message: Message): boolean {
  const { role, command, files = [] } = message;
  const attached = role === "user" ? textsOf(message).flatMap((text) => text.match(/^<file name="[^"]*/gm) ?? []) : [];
  const places = [...callsOf(message).flatMap(placesIn), command, ...files.map(({ path }) => path), ...attached];
  return places.some((place) => typeof place === "string" && namesCredentialFile(place.slice(0, ARGUMENT_CHARS)));
}

/** Both hosts put the launch line's `@files` into the user's own text. */
function withoutAttachments(text: string): string {
  const start = text.indexOf('<file name="');
  const end = text.lastIndexOf("</file>");
  return start < 0 || end < start
    ? text
    : `${text.slice(0, start)}[attached files]${text.slice(end + "</file>".length)}`;
}

function latestMessages(branch: Branch): Message[] {
  const messages: Message[] = [];
  let walked = 0;
  for (const { message } of newestFirst(branch)) {
    if (message) messages.push(message);
    if (++walked === ENTRIES_WALKED) break;
  }
  return messages;
}

/** Undefined if what would be sent holds a secret. */
export function buildExcerpt(branch: Branch, summary: string | undefined, knownSecrets: string[]): Excerpt | undefined {
  const messages = latestMessages(branch);
  const left = { user: BYTES.user, recent: BYTES.recent };
  const searched: string[] = [];
  let clipped = 0;
  let omitted = 0;

  function take(parts: string[], bytes: number): string {
    const piece = clip(parts, bytes);
    searched.push(piece.surroundings);
    clipped += Number(piece.clipped);
    return piece.text;
  }

  const users: string[] = [];
  const recent: Recent[] = [];
  for (const [age, message] of messages.entries()) {
    const { role, toolName = "", isError = false } = message;
    const parts = textsOf(message);
    if (role !== "user" && role !== "toolResult" && (role !== "assistant" || parts.length === 0)) continue;
    if (role === "user" && left.user >= BYTES.least) {
      users.push(take(parts.map(withoutAttachments), left.user));
      left.user -= wireBytes(users.at(-1)) + 1;
    } else if (role !== "user" && age < RECENT_MESSAGES && left.recent >= BYTES.least) {
      recent.push(
        role === "assistant"
          ? { reply: take(parts, Math.min(left.recent, BYTES.reply)) }
          : { tool: toolName.slice(0, BYTES.least), failed: isError },
      );
      left.recent -= wireBytes(recent.at(-1)) + 1;
    } else omitted++;
  }

  const calls = messages.flatMap((message) => callsOf(message).reverse());
  const written = calls.flatMap(({ name = "", arguments: args }) =>
    WRITING_TOOLS.includes(name) && typeof args?.path === "string" ? args.path : [],
  );
  const filesWritten = [...new Set(written)].slice(0, FILES_WRITTEN).map((path) => take([path], BYTES.path));
  const previousSummary = summary ? take([summary], BYTES.summary) : null;
  if (messages.slice(0, MESSAGES_CHECKED).some(readsCredentials)) return undefined;
  if (holdsSecret(searched.join("\n"), knownSecrets)) return undefined;
  return {
    userMessagesNewestFirst: users,
    recentOldestFirst: recent.reverse(),
    previousSummary,
    filesWritten,
    leftOut: `${clipped} texts are cut in the middle at […], and at least ${omitted} older messages are left out. The system prompt, thinking, tool arguments, tool output and images are never included.`,
  };
}
