// A provider may quote the request in its error. This finds the parts of an error that come from the conversation.

/** A run this long is a quote. A shorter one may be a common phrase. */
const QUOTE_CHARS = 20;
/** A whole prompt is a quote even if it is short, down to this. */
const SHORTEST_PROMPT = 6;

export interface Conversation {
  /** What was said, by anyone. */
  text: string;
  prompts: string[];
}

/** Escapes and runs of spaces differ between a message and its quote, so both are compared without them. */
function flattened(text: string): string {
  return text.replace(/(?:\\+[nrt]|[\s\\])+/g, " ");
}

export function withoutQuotes(error: string, { text, prompts }: Conversation): string {
  const line = flattened(error);
  const said = flattened(text);
  const isQuoted = new Array<boolean>(line.length).fill(false);
  for (let at = 0; at + QUOTE_CHARS <= line.length; at++) {
    if (said.includes(line.slice(at, at + QUOTE_CHARS))) isQuoted.fill(true, at, at + QUOTE_CHARS);
  }
  for (const prompt of prompts) {
    const start = flattened(prompt.slice(0, 4 * QUOTE_CHARS))
      .trim()
      .slice(0, QUOTE_CHARS);
    if (start.length < SHORTEST_PROMPT) continue;
    for (let at = line.indexOf(start); at >= 0; at = line.indexOf(start, at + 1))
      isQuoted.fill(true, at, at + start.length);
  }
  if (!isQuoted.includes(true)) return error;
  return line
    .split("")
    .map((letter, at) => (!isQuoted[at] ? letter : isQuoted[at - 1] ? "" : "[quoted]"))
    .join("");
}
