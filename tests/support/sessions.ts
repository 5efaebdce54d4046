// Tasks launched through the command.
import { A, type HostName, type Rig } from "./rig.ts";
import { openRpc } from "./rpc.ts";
import { until } from "./until.ts";

export const POINTER = "home/.local/state/evenkeel/tasks/t/pointer.json";

export const runArgs = (host: HostName, ...args: string[]) => ["run", "t", "--", host, "--model", A, ...args];
export const runTask = (rig: Rig, host: HostName, ...args: string[]) =>
  rig.cli(runArgs(host, ...args, "-p", "the marker"));
export const runRpc = (rig: Rig, host: HostName, ...args: string[]) =>
  openRpc(host, rig.start(rig.cliCommand(runArgs(host, "--mode", "rpc", ...args))));
export const resume = (rig: Rig, prompt = "go on") => rig.cli(["resume", "t", "--", "-p", prompt], { cwd: "/" });
export const pointerOf = (rig: Rig) => JSON.parse(rig.read(POINTER));

export const statusOf = async (rig: Rig, task = "t") => JSON.parse((await rig.cli(["status", task, "--json"])).stdout);
export const logOf = async (rig: Rig) =>
  JSON.parse((await rig.cli(["log", "t", "--json"])).stdout).events.map(({ event }) => event);
export const carryOn = (rig: Rig, ...args: string[]) =>
  rig.cli(["resume", "t", "--continue", "--", ...args], { cwd: "/" });

/** Starts the task, and leaves it running. */
export function startTask(rig: Rig, host: HostName, args = ["-p", "the marker"], stdin = "") {
  const worker = rig.start(rig.cliCommand(runArgs(host, ...args)));
  worker.child.stdin.end(stdin);
  return worker;
}

/** A reply that kills the task's host, and leaves its launcher. */
export function killsHost(rig: Rig) {
  process.kill(Number(rig.record().pid), "SIGKILL");
  return { end: "drop" };
}

/** Plays the replies in order. A function among them is called for its reply. */
export const inTurn =
  (...replies) =>
  (_, count: number) => {
    const reply = replies[Math.min(count, replies.length - 1)];
    return typeof reply === "function" ? reply() : reply;
  };

/** Runs the timer once, and waits until the task's host has gone again. */
export async function runTimer(rig: Rig) {
  const { stdout } = await rig.cli(["resume", "--all"]);
  await until(async () => !(await statusOf(rig)).alive);
  return stdout;
}

/** What each prompt in a request ends with. */
export const promptsOf = ({ body }) =>
  body.messages
    .filter(({ role }) => role === "user")
    .map(({ content }) => (typeof content === "string" ? content : content.at(-1).text))
    .map((text) => (text.includes("[evenkeel]") ? "carry on" : text.trim().split("\n").at(-1)));

/** `evenkeel run` with options of its own, and a wrapper. */
export const launchArgs = (host: HostName, options: string[], wrapper: string[] = [], task = "t") => [
  ...["run", task, ...options, "--", ...wrapper],
  ...[host, "--model", A, "-p", `Do ${task}.`],
];

export const reportOf = async (rig: Rig, ...args: string[]) =>
  JSON.parse((await rig.cli(["report", "--json", ...args])).stdout);
