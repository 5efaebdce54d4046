// Tells a host's options from its prompts. Which options take a value is learnt from the host's own help, and kept.
import { execFileSync } from "node:child_process";
import {
  type Argument,
  type KnownOptions,
  OWN_OPTIONS,
  optionsInHelp,
  SESSION_FLAGS,
  splitArguments,
  unknownFlags,
} from "../../shared/hosts/arguments.ts";
import { optionValues, optionWords } from "../../shared/hosts/launch-line.ts";
import { PROFILES } from "../../shared/hosts/profiles.ts";
import { mayDropPrompt, storableArguments } from "../../shared/hosts/storable.ts";
import { statePath } from "../../shared/state/paths.ts";
import { attempt, readText } from "../../shared/state/read.ts";
import type { Mode } from "../../shared/state/schema.ts";
import { writeText } from "../../shared/state/write.ts";
import type { Launch } from "../../shared/task/launch.ts";
import { printable } from "../../shared/text/text.ts";
import { Refusal } from "../command.ts";
import { requiredCommand } from "./launch.ts";

const ANSWER_DEADLINE_MS = 60_000;

type HostProgram = Pick<Launch, "host" | "program" | "env" | "wrapper" | "cwd">;

/** Undefined if the host fails. */
export function outputOfHost(launch: HostProgram, question: string[]): string | undefined {
  const [program = "", ...args] = requiredCommand(launch);
  // In no project's folder, since a host may load the project's extensions to list their options.
  // A wrapper's own words may be relative to the task's.
  const options = {
    cwd: launch.wrapper ? launch.cwd : "/",
    env: { ...process.env, ...launch.env },
    timeout: ANSWER_DEADLINE_MS,
  };
  return attempt(() =>
    execFileSync(program, [...args, ...question], { ...options, encoding: "utf8", stdio: "pipe", maxBuffer: 64 << 20 }),
  );
}

function askForHelp(launch: HostProgram): string {
  const help = outputOfHost(launch, ["--help"]);
  if (!help) throw new Refusal(1, `\`${launch.host} --help\` failed, so its options cannot be told from its prompts`);
  return printable(help);
}

function knownOptions(words: string[], launch: HostProgram): KnownOptions {
  if (unknownFlags(words, OWN_OPTIONS).length === 0) return OWN_OPTIONS;
  const file = statePath("launches", `.${launch.host}-help`);
  const kept = { ...optionsInHelp(readText(file) ?? ""), ...OWN_OPTIONS };
  if (unknownFlags(words, kept).length === 0) return kept;
  const help = askForHelp(launch);
  attempt(() => writeText(file, help));
  return { ...optionsInHelp(help), ...OWN_OPTIONS };
}

export function argumentsOf(words: string[], launch: HostProgram): Argument[] {
  return splitArguments(words, knownOptions(words, launch), PROFILES[launch.host]);
}

/** The host is asked only if a word that holds a secret could be a prompt, so a launch seldom waits for it. */
export function storable(words: string[], launch: HostProgram): Pick<Launch, "args" | "dropped" | "files"> {
  const { cwd } = launch;
  const guessed = splitArguments(words, OWN_OPTIONS, PROFILES[launch.host]);
  return storableArguments(mayDropPrompt(guessed, OWN_OPTIONS, cwd) ? argumentsOf(words, launch) : guessed, cwd);
}

/** The mode that both hosts take from these words and this process's stdin. */
export function modeOf(words: string[]): Mode {
  const named = optionValues("--mode", words).at(-1) ?? "text";
  if (named === "json") return "json";
  if (named !== "text") return "rpc";
  const isPrint = optionWords(words).some((word) => word === "-p" || word === "--print");
  return isPrint || !process.getBuiltinModule("node:tty").isatty(0) ? "print" : "tui";
}

/** Splits at the first `--`, into evenkeel's arguments and the rest. */
export function splitAtSeparator(args: string[]): [string[], string[]] {
  const at = args.includes("--") ? args.indexOf("--") : args.length;
  return [args.slice(0, at), args.slice(at + 1)];
}

export function requireUsable(hostArgs: string[]): void {
  const words = optionWords(hostArgs);
  const clash = words.find((word) => SESSION_FLAGS.includes(word));
  if (clash)
    throw new Refusal(
      2,
      `leave ${clash} out: evenkeel chooses the session. To use a file of your own, run \`evenkeel adopt\`.`,
    );
  if (words.some((word, index) => word === "--model" && !words[index + 1]?.trim())) {
    throw new Refusal(
      2,
      "--model is empty, so the host would use its default. If it came from `evenkeel pick`, check that command's exit code.",
    );
  }
}
