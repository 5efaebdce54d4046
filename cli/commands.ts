// Every command, with its help. Each loads only when it is run.
import { version } from "../package.json";
import { suggest } from "../shared/text/suggest.ts";
import { printable } from "../shared/text/text.ts";
import { type Command, execute, print, say } from "./command.ts";
import { table } from "./table.ts";

const COMMANDS: Record<string, Command> = {
  init: {
    usage: "init [--class NAME=MODEL,MODEL]... [--install]",
    summary: "Set evenkeel up: write a policy, install into the hosts, and check",
    details:
      "With no options it asks on a terminal, and in a pipe writes a starter policy. The policy goes to $EVENKEEL_POLICY, else $XDG_CONFIG_HOME/evenkeel/policy.yml, and is never overwritten.",
    load: () => import("./policy/init.ts"),
  },
  check: {
    usage: "check [--config OVERLAY]... [--host omp|pi|PATH] [--alert] [--json]",
    summary: "Find the mistakes that the hosts accept in silence",
    details:
      "Asks each installed host for its models, what evenkeel cannot do on it, and omp for its chains. --alert sends a test alert. Exits 1 if it finds anything.",
    load: () => import("./policy/check.ts"),
  },
  overlay: {
    usage: "overlay",
    summary: "Print the policy as an overlay for `omp --config`",
    load: () => import("./policy/print-overlay.ts"),
  },
  drill: {
    usage: "drill [--host omp|pi|PATH] [--config OVERLAY]... [--example] [--bare | --compare] [--json]",
    summary: "Rehearse outages and a crash on the installed hosts, with scripted providers",
    details: `  --config   add one of your own omp overlays
  --example  use the example policy, even if you have one
  --bare     leave evenkeel out, to see what the host does alone
  --compare  show the first class both without and with evenkeel
Exits 1 if any request went to the wrong model or was one too many, or a run did not end as it should.`,
    load: () => import("./lab/drill.ts"),
  },
  status: {
    usage: "status [TASK] [--recorded MODEL] [--check[=notice]] [--watch] [--json | --format prometheus]",
    summary: "Show what each task is doing, and which need a person",
    details: `  --recorded  measure drift from this model, not from the one asked for at launch
  --check     exit 1 if a person must act; with =notice, also for a stand-in or a wait
  --watch     keep showing changes, and raise the alerts that are due`,
    load: () => import("./status/status.ts"),
  },
  report: {
    usage: "report [TASK | --since 12h] [--json]",
    summary: "Show each task's outcome, check, time, cost and last words",
    details: "With a task's name, it shows all of those words, and what you can do next.",
    load: () => import("./status/report.ts"),
  },
  log: {
    usage: "log [TASK] [--since 12h] [--json]",
    summary: "Show what happened, oldest first, and what each model was used for",
    load: () => import("./status/log.ts"),
  },
  quota: {
    usage: "quota [--json]",
    summary: "Show each account's windows, and what tasks have paid",
    load: () => import("./fleet/quota.ts"),
  },
  pick: {
    usage: "pick CLASS [--json]",
    summary: "Print the best member of a class that is ready",
    details: "Exits 1, with the earliest reset, if none is.",
    load: () => import("./fleet/pick.ts"),
  },
  cooldowns: {
    usage: "cooldowns [MODEL] [--clear] [--json]",
    summary: "List or clear the cooldowns that sessions share",
    load: () => import("./fleet/cooldowns.ts"),
  },
  run: {
    usage: `run TASK [--class NAME] [--verify COMMAND] [--detach]
       [--continue] [--assume-dead] -- [WRAPPER...] omp|pi [HOST ARGS]`,
    summary: "Start a task's session, guarded and durable",
    details: `  --class        choose the model from this class, by live quota
  --verify       it has finished only when this shell command exits 0
  --detach       return at once; the output goes to the task's output.log
  --continue     start it or carry it on; exit 0 if it has finished, and 3 if
                 it was stopped or has failed for good
  --assume-dead  go on although its owner cannot be seen from here
The host gets the terminal, and its exit code is passed on, except that a -p run
exits 0 only if it finished. Exits 3 if the task already has a session.`,
    load: () => import("./sessions/run.ts"),
  },
  resume: {
    usage: `resume TASK [--continue] [--detach | --print] [--assume-dead] [-- HOST ARGS]
       evenkeel resume --all [--json]`,
    summary: "Continue a task's exact conversation, or refuse and touch nothing",
    details: `  --continue     relaunch it as it was launched, and carry the interrupted work on
  --all          do that for every task that needs it and needs no terminal; safe to run from a timer
  --detach       return at once; the output goes to the task's output.log
  --print        show the command instead of running it
  --assume-dead  go on although its owner, in another container or on another machine, cannot be seen`,
    load: () => import("./sessions/resume.ts"),
  },
  stop: {
    usage: "stop (TASK... | --all) [--assume-dead] [--json]",
    summary: "End tasks, so that nothing restarts them but `resume TASK`",
    details: `  --all          every task that is at work, or that the timer would restart
  --assume-dead  mark it stopped although its owner, in another container or on another machine, cannot be seen`,
    load: () => import("./sessions/stop.ts"),
  },
  adopt: {
    usage: "adopt TASK FILE [--model MODEL] [--assume-dead] [--json]",
    summary: "Choose the session file that a task resumes",
    details: "  --model  the model to resume on, if not the one that the session began on",
    load: () => import("./sessions/adopt.ts"),
  },
  retire: {
    usage: "retire [TASK]... [--ended] [--panel ID]... [--force] [--purge | --restore] [--assume-dead] [--json]",
    summary: "Put tasks away once their work has landed; they can be brought back for 30 days",
    details: `  --ended    every task that has ended
  --panel    a panel, with its members
  --force    even if its git tree cannot be shown to be clean and pushed; never while it is running
  --purge    delete it now
  --restore  bring it back; NAME@TIME picks an earlier one of that name`,
    load: () => import("./sessions/retire.ts"),
  },
  panel: {
    usage: `panel start [--id ID] [--reduced] [--dry-run] [--detach] (QUESTION | --question-file FILE)
       evenkeel panel advance ID [--retry] [--rejudge] [--accept-unfinished MEMBER] [--detach]
       evenkeel panel status [ID]
       evenkeel panel cancel ID`,
    summary: "Put a question to two independent analysts and a blind judge",
    details: `  --reduced            one analyst and the judge, labelled as such
  --dry-run            print the lineup, and start nothing
  --detach             return at once; the panel carries on by itself
  --retry              run an analyst that left no finished report again
  --rejudge            run the judge again, on the same reports
  --accept-unfinished  go on with a report that was cut off
Each takes --json. Exits 0 if the panel is complete or waiting, and 4 if the analysts are one model.`,
    load: () => import("./panel/panel.ts"),
  },
};

function overview(): string {
  const rows = Object.entries(COMMANDS).map(([name, { summary }]) => [`  ${name}`, summary]);
  return `Keeps unattended omp and Pi sessions on their model, visible and resumable.

usage: evenkeel COMMAND [--help]

${table(undefined, rows)}

Exit codes: 0 done; 1 failed or needs attention; 2 bad usage or input;
3 refused, to protect a session; 4 a panel's analysts are not independent.`;
}

export async function dispatch([name = "--help", ...args]: string[]): Promise<number> {
  if (["--help", "-h", "help", "--version"].includes(name)) {
    print(name === "--version" ? version : overview());
    return 0;
  }
  if (name === "send-alerts") return (await import("./alerts/send.ts")).default(); // Started by evenkeel itself.
  const command = Object.hasOwn(COMMANDS, name) ? COMMANDS[name] : undefined;
  if (!command) {
    say(printable(`unknown command ${name}; ${suggest(name, Object.keys(COMMANDS))}`));
    return 2;
  }
  return execute(command, args);
}
