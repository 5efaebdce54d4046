// Tasks launched through the command.
import { A, type HostName, type Rig } from "./rig.ts";
import { openRpc } from "./rpc.ts";

export const POINTER = "home/.local/state/evenkeel/tasks/t/pointer.json";

export const runArgs = (host: HostName, ...args: string[]) => ["run", "t", "--", host, "--model", A, ...args];
export const runTask = (rig: Rig, host: HostName, ...args: string[]) =>
  rig.cli(runArgs(host, ...args, "-p", "the marker"));
export const runRpc = (rig: Rig, host: HostName, ...args: string[]) =>
  openRpc(host, rig.start(rig.cliCommand(runArgs(host, "--mode", "rpc", ...args))));
export const resume = (rig: Rig, prompt = "go on") => rig.cli(["resume", "t", "--", "-p", prompt], { cwd: "/" });
export const pointerOf = (rig: Rig) => JSON.parse(rig.read(POINTER));
