// A rig whose policy notes each alert.
import { A, setUp, until } from "./index.ts";
import type { Rig } from "./rig.ts";

/** Gives the policy's `alerts.command`, and the readers of what it has been sent. */
export function noteAlerts(rig: Rig, file = "alerts") {
  const command = ["sh", "-c", 'cat >> "$0.lines"; printf "%s\\n" "$EVENKEEL_EVENT" >> "$0"', rig.write(file, "")];
  const events = () =>
    rig
      .read(file)
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  /** Every event that is or would be sent. A sender waits for the one before it, and ends when nothing is due. */
  async function flush() {
    await rig.cli(["send-alerts"]);
    return events().map(({ event }) => event);
  }
  /** The same, once the first has come with no help from the test. */
  async function told() {
    await until(() => events().length);
    return flush();
  }
  return { alertCommand: command, events, flush, told };
}

export async function setUpAlerts(alerts: object = {}, members = [A], options = {}) {
  const rig = await setUp(options);
  const noted = noteAlerts(rig);
  rig.policy({ classes: { strong: members }, alerts: { command: noted.alertCommand, ...alerts } });
  return { ...rig, ...noted };
}
