// What may be stored of a launch line: everything but its credentials.
import { existsSync, fstatSync } from "node:fs";
import { resolve } from "node:path";
import type { Launch, NamedFile } from "../task/launch.ts";
import { holdsSecret, isCredentialFlag, secretsIn } from "../text/secrets.ts";
import { type Argument, joinArguments } from "./arguments.ts";
import type { Profile } from "./types.ts";

/** For these, even a bare word names a file if there is one. Pi also takes names, such as npm:package. */
const TAKES_PATH = /^(-e|--(config|cwd|extension|hook|skill|theme|prompt-template|[\w-]*(-dir|system-prompt[\w-]*)))$/;

function fileNamedBy(flag: string, value: string, cwd: string): string | undefined {
  const mayBePath = TAKES_PATH.test(flag) || (flag !== "--model" && /[./]/.test(value) && !/\s/.test(value));
  return value && mayBePath && existsSync(resolve(cwd, value)) ? resolve(cwd, value) : undefined;
}

function isSecret(flag: string, value: string, cwd: string): boolean {
  return isCredentialFlag(flag) || (!fileNamedBy(flag, value, cwd) && holdsSecret(value, secretsIn(process.env)));
}

/** Whether storing these arguments would lose a word that may really be a prompt. */
export function mayDropPrompt(all: Argument[], known: object, cwd: string): boolean {
  return all.some((one) => "value" in one && one.value && !(one.flag in known) && isSecret(one.flag, one.value, cwd));
}

export function storableArguments(all: Argument[], cwd: string): Pick<Launch, "args" | "dropped" | "files"> {
  const kept: Argument[] = [];
  const dropped = new Set<string>();
  const files: NamedFile[] = [];
  for (const one of all) {
    if (!("value" in one) || one.value === undefined) kept.push(one);
    else if (isSecret(one.flag, one.value, cwd)) dropped.add(one.flag);
    else {
      const path = fileNamedBy(one.flag, one.value, cwd);
      if (path) files.push({ option: one.flag, path });
      kept.push(path && TAKES_PATH.test(one.flag) ? { ...one, value: path } : one);
    }
  }
  return { args: joinArguments(kept), dropped: [...dropped], files };
}

/** The variables of this process that choose the host's configuration. */
export function hostVariables({ variables }: Profile): Record<string, string> {
  return Object.fromEntries(variables.flatMap((name) => (process.env[name] ? [[name, process.env[name]]] : [])));
}

/** Whether this process's stdin is a pipe or a file, as against a terminal or /dev/null. */
export function isStdinPiped(): boolean {
  return !fstatSync(0).isCharacterDevice();
}
