// Tasks, cooldowns and quota, for node_exporter's textfile collector.

import { listCooldowns } from "../../shared/state/cooldown.ts";
import type { Window } from "../../shared/state/quota.ts";
import { LABELS } from "../../shared/state/record.ts";
import { currentAccounts, paidInLastDay } from "../fleet/accounts.ts";
import { hasNotice, type TaskStatus } from "./tasks.ts";

type Sample = [labels: Record<string, string>, value: number | boolean];

function gauge(name: string, help: string, samples: Sample[]): string {
  const lines = samples.map(([labels, value]) => {
    const pairs = Object.entries(labels).map(
      ([key, text]) => `${key}="${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`,
    );
    return `evenkeel_${name}{${pairs.join(",")}} ${Number(value)}`;
  });
  return [`# HELP evenkeel_${name} ${help}`, `# TYPE evenkeel_${name} gauge`, ...lines].join("\n");
}

function quotaGauges(now: number): string[] {
  const accounts = currentAccounts(now);
  const ofWindows = (read: (window: Window) => number | undefined): Sample[] =>
    accounts.flatMap(({ provider, account, windows }) =>
      windows.flatMap((window): Sample[] => {
        const value = read(window);
        return value === undefined
          ? []
          : [[{ provider, account, window: window.name, model: window.model ?? "" }, value]];
      }),
    );
  return [
    gauge(
      "quota_used_ratio",
      "The share of a window that is used.",
      ofWindows(({ used }) => used),
    ),
    gauge(
      "quota_reset_timestamp_seconds",
      "When a window resets.",
      ofWindows(({ resetAt }) => resetAt && Math.ceil(resetAt / 1000)),
    ),
    gauge(
      "quota_reading_timestamp_seconds",
      "When a window was last read.",
      ofWindows(({ at }) => Math.floor(at / 1000)),
    ),
    gauge(
      "quota_overage",
      "1 if a plan has run out and is billing.",
      accounts.map(({ provider, account, isOverage }) => [{ provider, account }, isOverage]),
    ),
    gauge("paid_last_day_dollars", "What tasks have paid in the last 24 hours.", [[{}, paidInLastDay(now)]]),
  ];
}

export function prometheus(tasks: TaskStatus[], now: number): string {
  const flag = (name: string, help: string, key: keyof TaskStatus): string =>
    gauge(
      name,
      help,
      tasks.map((status) => [{ task: status.task }, Boolean(status[key])]),
    );
  const cooling = listCooldowns().filter(({ until }) => until > now);
  return [
    ...quotaGauges(now),
    gauge(
      "task_state",
      "1 for the state that the task is in.",
      tasks.flatMap(({ task, state }) => LABELS.map((name): Sample => [{ task, state: name }, name === state])),
    ),
    gauge(
      "task_info",
      "The task's host and models.",
      tasks.map(({ task, host = "", model, recorded = "" }) => [{ task, host, model, recorded }, 1]),
    ),
    gauge(
      "task_drift",
      "1 if the model answering is not the recorded one.",
      tasks.map(({ task, drift }) => [{ task, cause: drift ?? "none" }, Boolean(drift)]),
    ),
    flag("task_error", "1 if the last run ended in an error that nothing recovered.", "error"),
    flag("task_session_problem", "1 if the session cannot be resumed.", "session"),
    flag("task_policy_problem", "1 if the session's policy has a problem.", "problem"),
    flag("task_interrupted", "1 if its work was cut off and has not gone on.", "interrupted"),
    flag("task_alert_error", "1 if its last alert could not be sent.", "alertError"),
    flag("task_attention", "1 if a person must act, for any reason.", "attention"),
    gauge(
      "task_notice",
      "1 for a stand-in, a wait or anything else that needs nobody.",
      tasks.map((status) => [{ task: status.task }, hasNotice(status)]),
    ),
    gauge(
      "task_progress_timestamp_seconds",
      "When a working task last made progress.",
      tasks.flatMap(({ task, progress }): Sample[] =>
        progress ? [[{ task }, Math.floor(Date.parse(progress) / 1000)]] : [],
      ),
    ),
    gauge(
      "cooldown_end_timestamp_seconds",
      "When a model's cooldown ends.",
      cooling.map(({ model, kind, account, until }) => [
        { model, kind, ...(account && { account }) },
        Math.ceil(until / 1000),
      ]),
    ),
  ].join("\n");
}
