// A host's real TUI, in a tmux server of the lab's own.
import { join } from "shlex";
import { onTestFinished } from "vitest";
import { attempt } from "../../shared/state/read.ts";
import type { HostName, HostOptions, Rig } from "./rig.ts";
import { sleep, until } from "./until.ts";

export async function openTerminal(rig: Rig, command: string[], launch: HostOptions = {}) {
  const tmux = async (...args: string[]) => {
    const env = { EVENKEEL_TASK: "t", PATH: `${rig.env.PATH}:/usr/local/bin:/opt/homebrew/bin`, ...launch.env };
    return (await rig.run(["tmux", "-u", "-S", rig.path("tmux"), ...args], { env })).stdout;
  };
  onTestFinished(async () => {
    // With the host gone there is no pid, and -0 would be this process's own group.
    const pid = Number(await tmux("display-message", "-p", "#{pane_pid}"));
    if (pid > 1) attempt(() => process.kill(-pid, "SIGKILL"));
    await tmux("kill-server");
  });
  await tmux("new-session", "-d", "-x", "160", "-y", "50", join(command));
  const screen = (...options: string[]) => tmux("capture-pane", "-p", ...options);
  const shows = (text: string, timeoutMs?: number) =>
    until(async () => (await screen()).includes(text), screen, timeoutMs);
  return {
    screen,
    shows,
    close: () => tmux("kill-server"),
    resize: (columns: number, rows: number) => tmux("resize-window", "-x", `${columns}`, "-y", `${rows}`),
    key: (key: string) => tmux("send-keys", key),
    write: (text: string) => tmux("send-keys", "-l", text),
    /** For a command that a space would make the host complete. */
    async enter(command: string) {
      await tmux("send-keys", "-l", command);
      await sleep(300);
      await tmux("send-keys", "Enter");
    },
    async type(text: string) {
      await tmux("send-keys", "-l", `${text} `);
      await sleep(300);
      await tmux("send-keys", "Enter");
    },
  };
}

export async function openTui(rig: Rig, host: HostName, launch: HostOptions & { command?: string[] } = {}) {
  const terminal = await openTerminal(rig, launch.command ?? rig.command(host, launch), launch);
  await until(() => rig.record().state === "idle", terminal.screen);
  await sleep(700);
  return terminal;
}
