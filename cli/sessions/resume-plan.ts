// What a resume starts. It reads the task and its session, and changes nothing.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { isatty } from "node:tty";
import { type Argument, joinArguments, lastingOptions } from "../../shared/hosts/arguments.ts";
import { optionWords } from "../../shared/hosts/launch-line.ts";
import { PROFILES } from "../../shared/hosts/profiles.ts";
import { lastResultIn } from "../../shared/state/last-result.ts";
import type { Pointer } from "../../shared/state/pointer.ts";
import type { Mode } from "../../shared/state/schema.ts";
import type { Launch } from "../../shared/task/launch.ts";
import { isHeadless } from "../../shared/task/mode.ts";
import type { TaskState } from "../../shared/task/state.ts";
import { Refusal, say } from "../command.ts";
import { type Conversation, readConversation } from "./conversation.ts";
import { type Stdin, stdinFor } from "./foreground.ts";
import { argumentsOf, modeOf, storable } from "./host-arguments.ts";
import type { Start } from "./launch.ts";
import { carryOnPrompt, isRunUnfinished, promptsIn, unsentPrompts } from "./remaining.ts";

const MODE_WORDS: Record<Mode, string[]> = {
  tui: [],
  rpc: ["--mode", "rpc"],
  print: ["-p"],
  json: ["--mode", "json", "-p"],
};

export interface Resumed {
  task: string;
  state: TaskState | undefined;
  launch: Launch;
  /** What the user has added after `--`. */
  hostArgs: string[];
}

export interface Plan extends Pick<Start, "launch" | "args" | "mode" | "expectsRun" | "session"> {
  stdin: Stdin;
  /** For a session that stays open, which is given it once it is ready. */
  queuedPrompt?: string;
}

/** The stored arguments, without an option whose file is gone. The user has named another in its place. */
function storedArguments({ launch }: Resumed): Argument[] {
  const gone = launch.files.filter(({ path }) => !existsSync(path));
  const isGone = (one: Argument): boolean =>
    "flag" in one &&
    gone.some(({ option, path }) => option === one.flag && path === resolve(launch.cwd, one.value ?? ""));
  return argumentsOf(launch.args, launch).filter((one) => !isGone(one));
}

/** The launch to store for the next start. */
function withArguments({ launch, hostArgs }: Resumed, words: string[]): Launch {
  const stored = storable(words, launch, launch.cwd);
  const stillDropped = launch.dropped.filter((flag) => !optionWords(hostArgs).includes(flag));
  return { ...launch, ...stored, dropped: [...new Set([...stillDropped, ...stored.dropped])] };
}

/** Without --model, omp picks another if the saved one is gone, and Pi stays on a stand-in. */
function optionsFor({ model }: Pointer, stored: Argument[], { host }: Launch): Argument[] {
  const chosen: Argument[] = model && !model.startsWith("-") ? [{ is: "option", flag: "--model", value: model }] : [];
  return [...chosen, ...lastingOptions(stored, PROFILES[host])];
}

function sentSinceLaunch({ prompts }: Conversation, { earlierPrompts }: Launch): string[] {
  return prompts.slice(earlierPrompts).filter((prompt) => prompt !== undefined);
}

function requireTerminal(task: string, mode: Mode): void {
  if (mode === "tui" && !isatty(0))
    throw new Refusal(3, `task ${task} ran in a terminal; run \`evenkeel resume ${task} --continue\` in one`);
}

function firstStdin({ task, launch }: Resumed, mode: Mode): Stdin {
  if (launch.stdin === "lost" && isHeadless({ mode }))
    throw new Refusal(3, `the first prompt of task ${task} was never sent, and is not stored in full. Give it again.`);
  if (launch.stdin === "stored") return "stored";
  return isHeadless({ mode }) ? "ignore" : "inherit";
}

/** For a task whose host went before it had saved anything. */
export function planFromStart(resumed: Resumed): Plan {
  const { task, state, launch, hostArgs } = resumed;
  const mode = state?.mode ?? modeOf(launch.args);
  requireTerminal(task, mode);
  const args =
    hostArgs.length > 0 ? joinArguments([...storedArguments(resumed), ...argumentsOf(hostArgs, launch)]) : launch.args;
  return {
    launch: withArguments(resumed, args),
    args,
    mode,
    expectsRun: isHeadless({ mode }),
    stdin: firstStdin(resumed, mode),
  };
}

/** Undefined if nothing is left to do. */
export function planToCarryOn(resumed: Resumed, pointer: Pointer): Plan | undefined {
  const { task, state, launch, hostArgs } = resumed;
  const lastResult = lastResultIn(task, pointer.id);
  const conversation = readConversation(pointer.file, lastResult);
  if (lastResult && !conversation.hasEntry)
    throw new Refusal(
      3,
      `its session file is behind what was done, as after a full disk or a power cut, so finished calls would run again. Look at the work, then tell the agent where it stands with \`evenkeel resume ${task}\`.`,
    );
  const stored = storedArguments(resumed);
  const mode = state?.mode ?? "print";
  const sent = sentSinceLaunch(conversation, launch);
  const isOwed = state?.work.is !== "done" && mode !== "rpc";
  const unsent = isOwed ? unsentPrompts(promptsIn(stored, pointer.valuedOptions), sent) : [];
  const isFirstOwed = isOwed && sent.length === 0 && (unsent.length > 0 || launch.stdin !== "none");
  const carryOn = !isFirstOwed && isRunUnfinished(conversation, state) ? carryOnPrompt(conversation) : undefined;
  if (!isFirstOwed && !carryOn && unsent.length === 0) return undefined;

  requireTerminal(task, mode);
  const added = argumentsOf(hostArgs, launch);
  const isQueued = !isHeadless({ mode }) && unsent.length === 0;
  const prompts: Argument[] = carryOn && !isQueued ? [{ is: "prompt", text: carryOn }, ...unsent] : unsent;
  const options = optionsFor(pointer, stored, launch);
  return {
    launch: withArguments(resumed, joinArguments([...stored, ...added])),
    args: [...joinArguments(options), ...MODE_WORDS[mode], ...joinArguments([...prompts, ...added])],
    mode,
    expectsRun: true,
    session: pointer,
    // Both hosts wait for the end of an open stdin.
    stdin: isFirstOwed ? firstStdin(resumed, mode) : isHeadless({ mode }) ? "ignore" : "inherit",
    queuedPrompt: isQueued ? carryOn : undefined,
  };
}

/** Opens the session with the user's own arguments. New prompts take the place of any that were never sent. */
export function planToOpen(resumed: Resumed, pointer: Pointer): Plan {
  const { launch, hostArgs } = resumed;
  const stored = storedArguments(resumed);
  const added = argumentsOf(hostArgs, launch);
  const mode = modeOf(hostArgs);
  const stdin = stdinFor(mode);
  const options = optionsFor(pointer, stored, launch);
  const plan = {
    args: [...joinArguments(options), ...hostArgs],
    mode,
    expectsRun: isHeadless({ mode }),
    session: pointer,
    stdin,
  };
  if (promptsIn(added).length === 0 && stdin !== "store")
    return {
      ...plan,
      launch: withArguments(resumed, joinArguments([...stored, ...lastingOptions(added, PROFILES[launch.host])])),
    };

  const conversation = readConversation(pointer.file);
  const unsent = unsentPrompts(promptsIn(stored, pointer.valuedOptions), sentSinceLaunch(conversation, launch));
  if (unsent.length > 0 && resumed.state?.work.is !== "done")
    say(`warning: ${unsent.length} of the earlier launch's prompts were never sent, and yours take their place.`);
  const earlierPrompts = conversation.prompts.length;
  return {
    ...plan,
    launch: { ...withArguments(resumed, plan.args), earlierPrompts, stdin: stdin === "store" ? "lost" : "none" },
  };
}
