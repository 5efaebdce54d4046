// launches/<task>/: how a task was launched, which is all that decides what a restart runs. `stdin` is what was piped
// to it. Both are as private as the session file, which holds the same prompts.

import { existsSync, rmSync } from "node:fs";
import { resolve } from "node:path";
import { type Static, Type } from "sinclair-typebox";
import { Namespaces } from "../state/namespaces.ts";
import { guardedLaunchPath, launchPath } from "../state/paths.ts";
import { type Pointer, validPointer } from "../state/pointer.ts";
import { READ_NO_LINK, readJson, succeeds } from "../state/read.ts";
import { compile, HostId, Path, Version } from "../state/schema.ts";
import { writeJson } from "../state/write.ts";
import { holdsSecret, isCredentialFlag, isCredentialName, secretsIn } from "../text/secrets.ts";

const NamedFile = Type.Object({ option: Type.String(), path: Path });
export type NamedFile = Static<typeof NamedFile>;

/** Those of a launcher that is queued, in case it is killed. */
const Variables = Type.Object({
  env: Type.Record(Type.String(), Type.String()),
  /** The names of credentials. The timer's own values serve for them. */
  withheld: Type.Array(Type.String()),
  /** The names of those that only contain a credential, such as a database's address. No other value would do. */
  lost: Type.Array(Type.String()),
});

const Launch = Type.Object({
  version: Version,
  host: HostId,
  /** The host's path, if it is not the one on PATH. */
  program: Type.Optional(Path),
  cwd: Path,
  /** The host's arguments, prompts included and credentials left out. */
  args: Type.Array(Type.String()),
  /** The options that were left out. */
  dropped: Type.Array(Type.String()),
  files: Type.Array(NamedFile),
  /** `lost`: something may have been piped to it that is not stored. */
  stdin: Type.Union([Type.Literal("none"), Type.Literal("stored"), Type.Literal("lost")]),
  /** How many prompts the session had before those in `args`. */
  earlierPrompts: Type.Integer({ minimum: 0 }),
  /** The session that those were counted in. The first launch comes before its session. */
  sessionId: Type.Optional(Type.String()),
  /** The variables that choose the host's configuration. */
  env: Type.Record(Type.String(), Type.String()),
  policy: Type.Optional(Path),
  recordFile: Type.Optional(Path),
  /** The words that come before the host. */
  wrapper: Type.Optional(Type.Array(Type.String())),
  /** Of `--class`. Each start then chooses its model. */
  className: Type.Optional(Type.String()),
  /** The shell command of `--verify`. */
  check: Type.Optional(Type.String()),
  /** Those of the two that held a credential, and so were not stored. */
  withheld: Type.Optional(Type.Array(Type.Union([Type.Literal("wrapper"), Type.Literal("check")]))),
  /** Its launcher's. */
  namespaces: Type.Optional(Namespaces),
  queuedWith: Type.Optional(Variables),
});
export type Launch = Static<typeof Launch>;
export const isLaunch = compile(Launch);

/** Earlier releases kept a launch's options in the pointer, and none of its prompts. */
export function launchIn(pointer: Pointer): Launch {
  const { host, program, cwd, args, dropped = [], env = {}, policy, recordFile } = pointer;
  return {
    version: 1,
    host,
    program,
    cwd,
    args,
    dropped,
    files: [],
    stdin: "lost",
    earlierPrompts: 0,
    env,
    policy,
    recordFile,
  };
}

export function readLaunch(task: string): Launch | undefined {
  const file = [guardedLaunchPath(task), launchPath(task, "launch.json")].find((one) => existsSync(one));
  if (file) return readJson(file, isLaunch, READ_NO_LINK);
  const pointer = validPointer(task);
  return pointer && !pointer.hasLaunch ? launchIn(pointer) : undefined;
}

/** The value that a word gives to a credential's name, as in `--token X`, `--setenv API_KEY X` or `-e=API_KEY=X`. */
function namedCredential(word: string, before: string, beforeThat: string): string | undefined {
  const [, flag = "", flagValue] = /^(-[\w.-]+)=(.*)$/s.exec(word) ?? [];
  const [, variable = "", variableValue] = /^(\w+)=(.*)$/s.exec(flagValue ?? word) ?? [];
  if (isCredentialFlag(flag)) return flagValue;
  if (isCredentialName(variable)) return variableValue;
  const isOptionsValue = before.startsWith("-") && isCredentialFlag(before) && !word.startsWith("-");
  return isOptionsValue || (beforeThat === "--setenv" && isCredentialName(before)) ? word : undefined;
}

/** A file's path is no credential, and neither is a variable's name. */
function holdsCredential(words: string[], cwd: string): boolean {
  const isLiteral = (value: string): boolean =>
    value !== "" && !value.startsWith("$") && !existsSync(resolve(cwd, value));
  return words.some((word, index) => {
    const named = namedCredential(word, words[index - 1] ?? "", words[index - 2] ?? "");
    return named === undefined ? isLiteral(word) && holdsSecret(word, secretsIn(process.env)) : isLiteral(named);
  });
}

export function withoutCredentials(launch: Launch): Launch {
  const { wrapper, check, cwd } = launch;
  const withheld = new Set(launch.withheld);
  if (wrapper && holdsCredential(wrapper, cwd)) withheld.add("wrapper");
  if (check && holdsSecret(check, secretsIn(process.env))) withheld.add("check");
  return {
    ...launch,
    wrapper: withheld.has("wrapper") ? undefined : wrapper,
    check: withheld.has("check") ? undefined : check,
    withheld: withheld.size > 0 ? [...withheld] : undefined,
  };
}

/** Returns false if a launch with a wrapper or a check could be stored only in the state folder. */
export function writeLaunch(task: string, given: Launch): boolean {
  const launch = withoutCredentials(given);
  const copy = guardedLaunchPath(task);
  const needsCopy = Boolean(launch.wrapper ?? launch.check ?? launch.withheld);
  const hasCopy = needsCopy && succeeds(() => writeJson(copy, launch, { durable: true }));
  // An earlier copy would be read in this launch's place.
  if (!hasCopy && existsSync(copy)) rmSync(copy);
  writeJson(launchPath(task, "launch.json"), launch, { durable: true });
  return hasCopy || !needsCopy;
}
