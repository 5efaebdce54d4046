// A host's arguments, told apart into options and prompts. Pure.
import { parseSelector } from "../models.ts";
import { isCredentialFlag } from "../text/secrets.ts";
import type { Profile } from "./types.ts";

export type Argument =
  | { is: "option"; flag: string; value?: string; isJoined?: boolean }
  /** A flag that the host's help does not list, and a word that may be its value or a prompt. */
  | { is: "unsure"; flag: string; value: string }
  | { is: "prompt"; text: string; followsSeparator?: boolean }
  /** `@file`, which goes with the first prompt. */
  | { is: "attachment"; text: string };

/** For each flag, whether it takes a value. */
export type KnownOptions = Record<string, boolean>;

export const SESSION_FLAGS = [
  "--session-dir",
  "--session",
  "--session-id",
  "--resume",
  "-r",
  "--continue",
  "-c",
  "--fork",
  "--no-session",
];
const MODE_FLAGS = ["-p", "--print", "--mode"];

/** The options that evenkeel itself reads or writes. The host is asked about any other. */
export const OWN_OPTIONS: KnownOptions = {
  "-p": false,
  "--print": false,
  "--mode": true,
  "--model": true,
  "--provider": true,
  "--thinking": true,
  "--api-key": true,
  "--session-dir": true,
  "--tools": true,
  "--system-prompt": true,
  "--append-system-prompt": true,
  "-e": true,
};

const FLAG = /^(--?[a-z][\w-]*)(?:=(.*))?$/is;

/** The flags that must be known before these words can be told apart. */
export function unknownFlags(words: string[], known: KnownOptions): string[] {
  const options = words.slice(0, words.includes("--") ? words.indexOf("--") : undefined);
  return options.filter((word, index) => {
    const [, flag, joined] = FLAG.exec(word) ?? [];
    const next = options[index + 1];
    return flag && joined === undefined && !(flag in known) && next !== undefined && !FLAG.test(next);
  });
}

export function splitArguments(line: string[], known: KnownOptions, { unlistedTakesValue }: Profile): Argument[] {
  const words = [...line];
  const found: Argument[] = [];
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    if (word === "--")
      return [...found, ...words.map((text): Argument => ({ is: "prompt", text, followsSeparator: true }))];
    const [, flag, joined] = FLAG.exec(word) ?? [];
    const isBareNext = words[0] !== undefined && !/^[-@]/.test(words[0]);
    if (!flag) found.push({ is: word.startsWith("@") ? "attachment" : "prompt", text: word });
    else if (joined !== undefined) found.push({ is: "option", flag, value: joined, isJoined: true });
    else if (known[flag] ?? (isCredentialFlag(flag) || (isBareNext && unlistedTakesValue)))
      found.push({ is: "option", flag, value: words.shift() });
    else if (isBareNext && !(flag in known)) found.push({ is: "unsure", flag, value: words.shift() ?? "" });
    else found.push({ is: "option", flag });
  }
  return found;
}

/** The words again. If a prompt came after `--`, it could pass for something else, so all go there. */
export function joinArguments(all: Argument[]): string[] {
  const needsSeparator = all.some((one) => one.is === "prompt" && one.followsSeparator);
  const wordsOf = (one: Argument): string[] => {
    if (one.is === "prompt" || one.is === "attachment") return [one.text];
    if (one.value === undefined) return [one.flag];
    return one.is === "option" && one.isJoined ? [`${one.flag}=${one.value}`] : [one.flag, one.value];
  };
  if (!needsSeparator) return all.flatMap(wordsOf);
  const others = all.filter(({ is }) => is !== "prompt").flatMap(wordsOf);
  return [...others, "--", ...all.filter(({ is }) => is === "prompt").flatMap(wordsOf)];
}

/**
 * The options that hold for a session that goes on, each once. An unsure word is joined to its flag: omp gives it to a
 * flag that takes a value and ignores it otherwise, so no restriction is lost and no prompt is sent twice.
 */
export function lastingOptions(all: Argument[], { startOnlyFlags }: Profile): Argument[] {
  const notRepeated = [...SESSION_FLAGS, ...MODE_FLAGS, "--model", "--provider", ...startOnlyFlags];
  const hasThinking = all.some((one) => "flag" in one && one.flag === "--thinking");
  const kept = new Map<string, Argument>();
  for (const one of all) {
    if (one.is === "prompt" || one.is === "attachment") continue;
    const { thinking } = parseSelector(one.flag === "--model" ? (one.value ?? "") : "");
    if (thinking && !hasThinking) kept.set("--thinking", { is: "option", flag: "--thinking", value: thinking });
    if (notRepeated.includes(one.flag)) continue;
    kept.delete(`${one.flag} ${one.value}`);
    kept.set(`${one.flag} ${one.value}`, one.is === "unsure" ? { ...one, is: "option", isJoined: true } : one);
  }
  return [...kept.values()];
}

/** Reads a host's `--help`, in which an option that takes a value is followed by `<value>` or `=<value>`. */
export function optionsInHelp(help: string): KnownOptions {
  const rows = help.matchAll(/^ +(--?[a-z][\w-]*(?:, --?[a-z][\w-]*)*)([= ]<)?/gim);
  return Object.fromEntries(
    [...rows].flatMap(([, flags = "", value]) => flags.split(", ").map((flag) => [flag, Boolean(value)])),
  );
}
