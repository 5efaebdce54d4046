// Text from a user, a model or a provider, made safe to show.
import { stripVTControlCharacters } from "node:util";
import { type Conversation, withoutQuotes } from "./quotes.ts";
import { maskSecrets, ownSecrets } from "./secrets.ts";

const LINE_CHARS = 200;
/** How much of a provider's error is looked at; the rest is stack traces, CSS and base64. */
export const ERROR_CHARS = 8192;

/** Keeps lines and tabs, and drops whatever could drive a terminal. */
export function printable(text: string): string {
  const plain = text.includes("\x1b") ? stripVTControlCharacters(text) : text;
  return plain.replace(/(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, "");
}

/** One line that cannot pass for more than one ` · ` component of a status line. */
export function oneLine(text: string, limit: number = LINE_CHARS): string {
  const start = text.slice(0, ERROR_CHARS);
  const line = (/^[ -~]*$/.test(start) ? start : printable(start.replaceAll("\r", " ")).replaceAll("·", "-"))
    .replace(/\s+/g, " ")
    .trim();
  return line.length <= limit ? line : `${line.slice(0, limit - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

/** A provider's error as a person would quote it: the status and the message, without markup, keys or conversation. */
export function errorLine(error: string, conversation?: Conversation): string {
  const text = printable(error.slice(0, ERROR_CHARS).replaceAll("\r", " "));
  const [, before, message] = /^([^{[<]{0,80})[{[].*?"(?:message|detail)":\s*"((?:[^"\\]|\\.)+)"/s.exec(text) ?? [];
  const words = (message ? `${before}${unescapeJson(message)}` : text)
    .replace(/\sraw-http-request=.*/s, "") // Where omp has saved the request.
    .replace(/<(script|style)\b.*?(<\/\1>|$)/gis, " ")
    .replace(/<[a-z!/][^<>]*>?/gi, " ");
  const line = oneLine(maskSecrets(printable(words), ownSecrets()));
  return (conversation ? withoutQuotes(line, conversation) : line) || "unknown error";
}

export function unescapeJson(text: string): string {
  try {
    return JSON.parse(`"${text}"`);
  } catch {
    return text;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A moment in UTC, to the second. */
export function timestamp(epochMs: number): string {
  return new Date(epochMs).toISOString().replace(/\.\d+/, "");
}
