// The part of a launch line that a resume repeats: every option but the prompt, the session's own flags and secrets.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { parseSelector } from "../models.ts";
import { holdsSecret, secretsIn } from "../text/secrets.ts";
import type { Lifecycle, Profile } from "./types.ts";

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
/** A resume sets these from what it has recorded. */
const RECORDED = [
  "--model",
  "--provider",
  "--mode",
  "-p",
  "--print",
  "--cwd",
  "--restore",
  "--from-claude",
  "--from-codex",
  ...SESSION_FLAGS,
];
const VALUED =
  /^--(model|models|provider|mode|api-key|(append-)?system-prompt|tools|thinking|extension|session(-dir|-id)?|fork)$/;
const SWITCH = /^(-p|-c|--(print|continue|no-.*))$/;
const SECRET = /(api-?key|token|secret|password)$/i;
const TAKES_PATH =
  /^(-e|--(config|extension|trusted-extension|hook|skill|theme|prompt-template|[\w-]*(-dir|system-prompt[\w-]*)))$/;

/** Pi also takes names, such as npm:package. */
function isPath(flag: string, value: string): boolean {
  return TAKES_PATH.test(flag) && existsSync(value);
}

function isSecret(flag: string, value: string): boolean {
  return SECRET.test(flag) || (!isPath(flag, value) && holdsSecret(value, secretsIn(process.env)));
}

export interface Kept {
  args: string[];
  /** The options that could not be kept. */
  dropped: string[];
}

export function keptOptions(args: string[], { options }: Profile, tookValue: Lifecycle["tookValue"]): Kept {
  const words = args.slice(0, args.includes("--") ? args.indexOf("--") : undefined);
  const kept = new Map<string, string[]>();
  const dropped = new Set<string>();

  function takesNext(flag: string, next: string | undefined): boolean | undefined {
    if (VALUED.test(flag) || options.valued.test(flag)) return true;
    if (SWITCH.test(flag) || options.switches.test(flag) || next === undefined || /^[-@]/.test(next)) return false;
    return RECORDED.includes(flag) || tookValue(flag, next);
  }

  function keep(flag: string, value: string | undefined, isJoined: boolean): void {
    const given = value && isPath(flag, value) ? resolve(value) : value;
    const isKnown = VALUED.test(flag) || options.valued.test(flag);
    const option = given === undefined ? [flag] : isJoined && !isKnown ? [`${flag}=${given}`] : [flag, given];
    kept.delete(option.join());
    kept.set(option.join(), option);
  }

  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    const [, flag, joined] = /^(--?[a-z][\w-]*)(?:=(.*))?$/is.exec(word) ?? [];
    if (!flag) continue;
    const takes = joined === undefined && takesNext(flag, words[0]);
    const value = takes ? words.shift() : joined;
    const { thinking } = parseSelector(flag === "--model" ? (value ?? "") : "");
    if (thinking && !args.includes("--thinking")) keep("--thinking", thinking, false);
    if (RECORDED.includes(flag)) continue;
    if (takes === undefined || (value !== undefined && isSecret(flag, value))) dropped.add(flag);
    else keep(flag, value, joined !== undefined);
  }
  return { args: [...kept.values()].flat(), dropped: [...dropped] };
}
