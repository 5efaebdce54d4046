// What omp and Pi have in common, as the extensions see it.

import type * as Pi from "@earendil-works/pi-coding-agent";
import type * as Omp from "@oh-my-pi/pi-coding-agent";
import type { News } from "../choice/windows.ts";
import type { Message } from "../state/entries.ts";
import type { StandIn } from "../state/stand-in.ts";
import type { Failure } from "../task/state.ts";
import type { OnUnload } from "./patches.ts";

export type PiApi = Pi.ExtensionAPI;
export type PiContext = Pi.ExtensionContext;
export type OmpApi = Omp.ExtensionAPI;
export type OmpContext = Omp.ExtensionContext;
export type Api = PiApi | OmpApi;
export type Context = PiContext | OmpContext;
export type HostName = "omp" | "pi";

export interface Compaction {
  compactionEntry: { summary: string; tokensBefore: number; tokensAfter?: number; method?: string };
  fromExtension: boolean;
}

/** Something that begins or ends inside a session. `id` tells two tools apart. */
export interface Activity {
  kind: "tool" | "dialog" | "compaction";
  isOver: boolean;
  id?: string;
  name?: string;
}

/** Who set the live model. `chain` is the host's own fallback, and `other` anything else that is not the user. */
export type Mover = "user" | "router" | "chain" | "other";

export interface Served {
  /** provider/id, as the host has it. */
  asked: string;
  /** The id that was really sent. */
  sent: string;
  /** The id that the provider answered with. */
  id: string;
  headers?: Record<string, string>;
}

/** A tool call that has its result. */
export interface FinishedCall {
  name: string;
  /** Its arguments and its result, without what differs each time that it runs. */
  describe(): string;
  tookMs: number;
  /** `ends_run`: the model has handed in its result with this call. */
  effect: "ran" | "ends_run" | "needed_approval";
}

export type Handler<Detail = void> = (ctx: Context, detail: Detail) => void;

/** The life of the user's own session. omp's subagents, which load every extension again, are left out. */
export interface Lifecycle {
  /** A session started, or replaced the one before. */
  onSession(handler: Handler): void;
  /** A run started; a retry may start one too. */
  onRun(handler: Handler): void;
  /** The live model is about to be asked. */
  onRequest(handler: Handler): void;
  onReply(handler: Handler<Message>): void;
  /** A response named the model that is serving it. */
  onServedBy(handler: Handler<Served>): void;
  /** The run is over, retries included. */
  onSettled(handler: Handler): void;
  /** After `onSettled`, at the first moment when the host would call itself idle. */
  onIdle(handler: Handler): void;
  onActivity(handler: Handler<Activity>): void;
  /** In a subagent too. */
  onCallFinished(handler: Handler<FinishedCall>): void;
  /** A reply or a tool gave some output, in a subagent too. */
  onProgress(handler: () => void): void;
  onCompacted(handler: Handler<Compaction>): void;
  /** The host is exiting. A reload of the extensions is no exit. */
  onExit(handler: Handler): void;
  /** Whether a prompt that an extension sent now would start a run, and disturb nobody. */
  canPrompt(ctx: Context): boolean;
  /** Blocks each tool call for which `objection` gives a reason, in subagents too. */
  vetoTools(
    objection: (ctx: Context, call: { tool: string; input: Record<string, unknown> }) => string | undefined,
  ): void;
  /** Shows the model the reason in place of a result, if `objection` gives one against the files that it came from. */
  vetoResults(objection: (ctx: Context, files: string[]) => string | undefined): void;
  offerSkills(folder: string): void;
  /** Keeps the session as it is if `objection` gives a reason against opening that file. */
  vetoSwitch(objection: (ctx: Context, file: string) => string | undefined): void;
  /** Puts the session on disk now. */
  persist(ctx: Context): void;
  /** The options of extensions that have a value, where the host's help would not show it. */
  valuedOptions(): string[];
  /** Whether the model has ended its turn, and the run goes on only for work in the background. */
  awaitsBackground(): boolean;
}

/** What one request has cost, at the host's prices. */
export interface Cost {
  /** Undefined where the host does not say. */
  model?: string;
  usd: number;
  tokens?: number;
}

/** The money that the user's session spends, with its subagents, its summaries and its requests on the side. */
export interface Spending {
  onCost(handler: Handler<Cost>): void;
  /** Keeps each request from being sent for which `objection` gives a reason. `isForPrompt`: no run has begun. */
  vetoRequests(objection: (ctx: Context, isForPrompt?: boolean) => string | undefined): void;
}

/** What came with one response. */
export interface ProviderResponse {
  model: string;
  isSuccess: boolean;
  headers?: Record<string, string>;
  /** Over Codex's WebSocket, its frame of rate limits. */
  frame?: Record<string, unknown>;
}

/** What providers say of their quota. */
export interface QuotaSource {
  /** In a subagent too. It must be called before anything else wraps the requests, to see the model that is asked. */
  onResponse(handler: Handler<ProviderResponse>): void;
  /** What the host has itself found out of a provider's quota. */
  reported(ctx: Context, provider: string): Promise<News | undefined>;
}

export type Model = NonNullable<Context["model"]>;

/** What a host knows of the model that a session was meant to open on. */
export interface Opening {
  /** On the launch line. */
  named?: string;
  /** The host's default. */
  configured?: string;
  standIn?: StandIn;
  /** The live model is all that there is to go by. */
  asItIs?: boolean;
}

/** How a session's model is followed and changed. omp's subagents each have their own. */
export interface ModelControl {
  onOpen(handler: Handler<Opening>): void;
  /** The live model was set, if only to what it already was. The thinking level is still the one from before. */
  onSwitch(handler: Handler<Mover>): void;
  thinking(): string;
  /** Returns false if the host has no working key for the model. */
  switchTo(model: Model, thinking: string, primary: string): Promise<boolean>;
  /** Leaves in the session what a resume needs to go back to the primary. */
  remember(ctx: Context, standIn: StandIn | undefined): void;
  /** The ids of the models that the host ships with, as against those that its user has defined. */
  catalogue(ctx: Context): string[];
}

/** What can be said of a host from outside it. */
export interface Profile {
  name: HostName;
  /** What runs it when it is installed as a script. */
  runtime: "node" | "bun";
  resumeFlag: string;
  /** Whether an option that its help does not list takes the word after it. */
  unlistedTakesValue: boolean;
  /** The options that say how a session begins, and have no place when it goes on. */
  startOnlyFlags: string[];
  /** The cap of the host's own that made it exit, if one did. */
  capMet?(exit: { code: number; args: string[]; seconds: number; wasAnswered: boolean }): Failure | undefined;
  /** The variables that choose its configuration. */
  variables: string[];
  /** The line of a session file that holds its header, from 0. */
  headerLine: number;
  overlayFlag?: string;
  /** The host's own file of fallback settings. */
  fallbackJson?(): string;
  thinkingLevels: readonly string[];
  readOnlyTools: string[];
  /** The flags that keep everything but the working directory from a panel's member. */
  isolation(overlays: string): string[];
  /** What a task's launch should be told of this host's set-up. */
  advice?(args: string[]): string | undefined;
  /** Why evenkeel cannot be loaded beside these arguments, if it cannot. */
  conflict?(args: string[]): string | undefined;
  /** How to install a package, and to list the folders of those that it loads. */
  packages: { install: string[]; list: string[]; folders(output: string): string[] };
  /** How to ask for the models that it knows and has credentials for. */
  modelList: { args: string[]; parse(output: string): string[] };
}

export interface Connected<Name, Own> extends Lifecycle {
  name: Name;
  api: Own;
  profile: Profile;
  models: ModelControl;
  spending: Spending;
  quota: QuotaSource;
  onUnload: OnUnload;
  /** The abilities that this version of the host leaves us without. */
  lacks(ctx: Context): Promise<string[]>;
}

export type PiHost = Connected<"pi", PiApi>;
