// How a session's conversation ends. It is read from the session when it is asked for, and is stored nowhere else.
import { statSync } from "node:fs";
import { textOf } from "../../shared/hosts/branch.ts";
import type { Block } from "../../shared/state/entries.ts";
import { attempt } from "../../shared/state/read.ts";
import { entriesOf } from "../../shared/state/transcript.ts";
import { maskSecrets, ownSecrets } from "../../shared/text/secrets.ts";
import { oneLine, printable } from "../../shared/text/text.ts";
import type { ObservedTask } from "./observe.ts";

/** How much of the file's end is read, and then how much if that holds no words. */
const LOOK_BACK_BYTES = [64 << 10, 1 << 20, 64 << 20];
const MOST_CHARS = 4000;

export interface Ending {
  /** The last text that the agent wrote. */
  lastWords?: string;
  /** A call that has no result. */
  openCall?: string;
}

/** Keeps the start and the end, where an agent puts its claim and its question. */
export function shortened(text: string, chars: number): string {
  if (text.length <= chars) return text;
  return `${text.slice(0, chars / 2).replace(/\s\S{0,20}$/, "")} … ${text.slice(-chars / 2).replace(/^\S{0,20}\s/, "")}`.toWellFormed();
}

function describeCall({ name, arguments: args = {} }: Block): string {
  const words = typeof args.command === "string" ? args.command : JSON.stringify(args);
  return oneLine(maskSecrets(oneLine(`${name}: ${words}`, MOST_CHARS), ownSecrets()));
}

function endingFrom(file: string, fromByte: number): Ending {
  let words = "";
  let calls: Block[] = [];
  for (const { message } of entriesOf(file, fromByte)) {
    if (message?.role === "toolResult") calls = calls.filter(({ id }) => id !== message.toolCallId);
    if (message?.role !== "assistant" || message.errorMessage) continue;
    words = textOf(message).trim() || words;
    calls = Array.isArray(message.content) ? message.content.filter(({ type }) => type === "toolCall") : [];
  }
  return {
    lastWords: printable(shortened(words, MOST_CHARS)) || undefined,
    openCall: calls[0] && describeCall(calls[0]),
  };
}

function readEnding(file: string): Ending {
  const { size } = statSync(file);
  let ending: Ending = {};
  for (const bytes of LOOK_BACK_BYTES) {
    ending = endingFrom(file, Math.max(0, size - bytes));
    if (ending.lastWords || bytes >= size) break;
  }
  return ending;
}

export function endingOf({ pointer, session }: ObservedTask): Ending {
  return (pointer && !session && attempt(() => readEnding(pointer.file))) || {};
}
