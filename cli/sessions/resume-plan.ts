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
import { argumentsOf, modeOf, storable } from "./host-arguments.ts";
import type { Start } from "./launch.ts";
import { carryOnPrompt, isRunUnfinished, promptsIn, unsentPrompts } from "./remaining.ts";
import { type Stdin, stdinFor } from "./stdin.ts";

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

export interface Plan extends Pick<Start, "launch" | "args" | "mode" | "expectsRun" | "session" | "isCheckOnly"> {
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
  const stored = storable(words, launch);
  const stillDropped = launch.dropped.filter((flag) => !optionWords(hostArgs).includes(flag));
  return { ...launch, ...stored, dropped: [...new Set([...stillDropped, ...stored.dropped])] };
}

/** Without --model, omp picks another if the saved one is gone, and Pi stays on a stand-in. */
function optionsFor({ model }: Pointer, stored: Argument[], { host, className }: Launch): Argument[] {
  const isNamed = model && !model.startsWith("-") && className === undefined;
  const chosen: Argument[] = isNamed ? [{ is: "option", flag: "--model", value: model }] : [];
  return [...chosen, ...lastingOptions(stored, PROFILES[host])];
}

function requireTerminal(task: string, mode: Mode): void {
  if (mode === "tui" && !isatty(0))
    throw new Refusal(3, `task ${task} ran in a terminal; run \`evenkeel resume ${task} --continue\` in one`);
}

/** Both hosts wait for the end of an open stdin. */
function laterStdin(mode: Mode): Stdin {
  return isHeadless({ mode }) ? "ignore" : "inherit";
}

function firstStdin({ task, launch }: Resumed, mode: Mode): Stdin {
  if (launch.stdin === "lost" && isHeadless({ mode }))
    throw new Refusal(3, `the first prompt of task ${task} was never sent, and is not stored in full. Give it again.`);
  return launch.stdin === "stored" ? "stored" : laterStdin(mode);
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

/** What is left of the launch's prompts. `hasBegun` is false if none has been sent, nor what was piped. */
function promptsLeft(
  { launch, state }: Resumed,
  stored: Argument[],
  pointer: Pointer,
  conversation: Conversation,
): { hasBegun: boolean; unsent: Argument[] } {
  const isOfAnotherSession = launch.sessionId !== undefined && launch.sessionId !== pointer.id;
  // Over rpc, a host takes no prompt from its launch line.
  if (state?.work.is === "done" || state?.mode === "rpc" || isOfAnotherSession) return { hasBegun: true, unsent: [] };
  const sent = conversation.prompts;
  const unsent = unsentPrompts(promptsIn(stored, pointer.valuedOptions), sent);
  return { hasBegun: sent.length > 0 || (unsent.length === 0 && launch.stdin === "none"), unsent };
}

function upToDateConversation({ task, launch }: Resumed, pointer: Pointer): Conversation {
  const lastResult = lastResultIn(task, pointer.id);
  const conversation = readConversation(pointer.file, launch.earlierPrompts, lastResult);
  if (!lastResult || conversation.hasEntry) return conversation;
  throw new Refusal(
    3,
    `its session file is behind what was done, as after a full disk or a power cut, so finished calls would run again. Look at the work, then tell the agent where it stands with \`evenkeel resume ${task}\`.`,
  );
}

/** Undefined if nothing is left to do. */
export function planToCarryOn(resumed: Resumed, pointer: Pointer): Plan | undefined {
  const { task, state, launch, hostArgs } = resumed;
  const conversation = upToDateConversation(resumed, pointer);
  const stored = storedArguments(resumed);
  const { hasBegun, unsent } = promptsLeft(resumed, stored, pointer, conversation);
  const carryOn = hasBegun && isRunUnfinished(conversation, state) ? carryOnPrompt(conversation) : undefined;
  const isCheckOnly = hasBegun && !carryOn && unsent.length === 0;
  if (isCheckOnly && (launch.check === undefined || state?.check?.result === "passed")) return undefined;

  const mode = isCheckOnly && !isHeadless({ mode: state?.mode }) ? "print" : (state?.mode ?? "print");
  requireTerminal(task, mode);
  const added = argumentsOf(hostArgs, launch);
  const queuedPrompt = !isHeadless({ mode }) && unsent.length === 0 ? carryOn : undefined;
  const prompts: Argument[] = carryOn && !queuedPrompt ? [{ is: "prompt", text: carryOn }, ...unsent] : unsent;
  return {
    launch: withArguments(resumed, joinArguments([...stored, ...added])),
    args: [
      ...joinArguments(optionsFor(pointer, stored, launch)),
      ...MODE_WORDS[mode],
      ...joinArguments([...prompts, ...added]),
    ],
    mode,
    expectsRun: true,
    session: pointer,
    stdin: hasBegun ? laterStdin(mode) : firstStdin(resumed, mode),
    queuedPrompt,
    isCheckOnly,
  };
}

/** A launcher's next start of its host. It has the options of the last, with any credential among them. */
export function startWithPrompt(start: Start, pointer: Pointer, prompt: string): Start {
  const { args, launch, mode } = start;
  const options = joinArguments(optionsFor(pointer, argumentsOf(args, launch), launch));
  return { ...start, session: pointer, args: [...options, ...MODE_WORDS[mode], prompt] };
}

function warnOfUnsent(resumed: Resumed, stored: Argument[], pointer: Pointer, conversation: Conversation): void {
  const { unsent } = promptsLeft(resumed, stored, pointer, conversation);
  if (unsent.length === 0) return;
  say(
    `warning: ${unsent.length} of its launch's prompts were never sent. A prompt of yours takes their place; \`evenkeel resume ${resumed.task} --continue\` would send them.`,
  );
}

/** Opens the session with the user's own arguments. */
export function planToOpen(resumed: Resumed, pointer: Pointer): Plan {
  const { state, launch, hostArgs } = resumed;
  const stored = storedArguments(resumed);
  const added = argumentsOf(hostArgs, launch);
  const mode = modeOf(hostArgs);
  const stdin = stdinFor(mode);
  const prompts = promptsIn(added);
  const hasPrompts = prompts.length > 0 || stdin === "store";
  // A large session is read only if it must be.
  const conversation =
    hasPrompts || state?.work.is !== "done" ? readConversation(pointer.file, launch.earlierPrompts) : undefined;
  if (conversation) warnOfUnsent(resumed, stored, pointer, conversation);

  const args = [...joinArguments(optionsFor(pointer, stored, launch)), ...hostArgs];
  // A slash command need not ask the model anything.
  const expectsRun = isHeadless({ mode }) && prompts.some((one) => "text" in one && !one.text.startsWith("/"));
  const plan = { args, mode, expectsRun, session: pointer, stdin };
  if (!hasPrompts)
    return {
      ...plan,
      launch: withArguments(resumed, joinArguments([...stored, ...lastingOptions(added, PROFILES[launch.host])])),
    };
  const counted = { earlierPrompts: conversation?.promptCount ?? 0, sessionId: pointer.id };
  return {
    ...plan,
    launch: { ...withArguments(resumed, args), ...counted, stdin: stdin === "store" ? "lost" : "none" },
  };
}
