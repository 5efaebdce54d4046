// Makes a provider's error safe to store: without the session's key, and without any of the conversation.
import { setTimeout as sleep } from "node:timers/promises";
import { newestFirst, textOf } from "../hosts/branch.ts";
import type { Host } from "../hosts/host.ts";
import { optionWords } from "../hosts/launch-line.ts";
import type { Context, OmpContext } from "../hosts/types.ts";
import type { Entry, Message } from "../state/entries.ts";
import type { Conversation } from "../text/quotes.ts";
import { isCredentialFlag, rememberKey } from "../text/secrets.ts";

/** An error quotes the start of a request, or its end. Looking only there keeps a failover quick in any session. */
const FIRST_ENTRIES = 12;
const LAST_ENTRIES = 60;
/** Of each end of a long message. */
const END_CHARS = 10_000;
const MOST_CHARS = 200_000;
/** Asking for a key may run a command or refresh a login. */
const KEY_PATIENCE_MS = 2000;

function wordsIn(message: Message): string {
  const calls = Array.isArray(message.content) ? message.content.flatMap((block) => block.arguments ?? []) : [];
  const words = `${textOf(message)} ${calls.map((call) => JSON.stringify(call)).join(" ")}`;
  return words.length > 2 * END_CHARS ? `${words.slice(0, END_CHARS)} ${words.slice(-END_CHARS)}` : words;
}

/** What was typed follows what was piped or attached, so a prompt's last line counts as a prompt too. */
function typedIn(message: Message): string[] {
  const text = textOf(message).trimEnd();
  return [text, text.slice(text.lastIndexOf("\n") + 1)];
}

export function quotableConversation({ sessionManager }: Context): Conversation {
  const entries = (sessionManager.getEntries() as Entry[]).slice(0, FIRST_ENTRIES);
  for (const entry of newestFirst(sessionManager)) if (entries.push(entry) === FIRST_ENTRIES + LAST_ENTRIES) break;
  const messages = entries.flatMap(({ message }) => message ?? []);
  const prompts = messages.filter(({ role }) => role === "user");
  const others = messages.filter(({ role }) => role !== "user" && role !== "system");
  return {
    text: [...prompts, ...others].map(wordsIn).join("\n").slice(0, MOST_CHARS),
    prompts: prompts.flatMap(typedIn),
  };
}

/** The key that the session has with a provider. It is masked from then on. */
export async function keyFor(ctx: Context, provider: string): Promise<string | undefined> {
  const { modelRegistry, sessionManager } = ctx as OmpContext;
  const asking = modelRegistry.getApiKeyForProvider(provider, sessionManager.getSessionId());
  const key = await Promise.race([asking.catch(() => undefined), sleep(KEY_PATIENCE_MS, undefined, { ref: false })]);
  rememberKey(key);
  return key;
}

/** Learns each key as it is first used, when the host has just worked it out, so that it is known before any error. */
export function maskKeysInUse(host: Host): void {
  const words = optionWords(process.argv);
  for (const [index, word] of words.entries())
    if (word.startsWith("--") && isCredentialFlag(word)) rememberKey(words[index + 1]);
  const providers = new Set<string>();
  host.onRequest((ctx) => {
    const provider = ctx.model?.provider;
    if (!provider || providers.has(provider)) return;
    providers.add(provider);
    keyFor(ctx, provider).catch(() => undefined);
  });
}
