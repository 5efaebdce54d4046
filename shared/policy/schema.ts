// The policy file. `expected` finishes the sentence "must be ..." in an error; `description` is for editors.
import { type Static, type TProperties, Type } from "sinclair-typebox";
import { ALERT_DEFAULTS, COMPACTION_DEFAULTS, FALLBACK_DEFAULTS, PANEL_DEFAULTS, TASK_DEFAULTS } from "./defaults.ts";

/** A week, which also keeps every wait within what a timer can hold. */
const MAX_SECONDS = 604_800;

const flag = (description: string) => Type.Boolean({ description, expected: "true or false, without quotes" });
const seconds = (description: string, minimum = 0) =>
  Type.Number({
    minimum,
    maximum: MAX_SECONDS,
    description,
    expected: `a number of seconds from ${minimum} to ${MAX_SECONDS}, without quotes or a unit`,
  });

function section<Keys extends TProperties>(keys: Keys, defaults: Record<string, unknown> = {}) {
  const schema = Type.Partial(Type.Object(keys), { additionalProperties: false, expected: "a map of keys to values" });
  for (const [key, value] of Object.entries(defaults))
    Object.assign((schema.properties as TProperties)[key] ?? {}, { default: value });
  return schema;
}

const Model = Type.String({
  pattern: "^\\s*[^\\s/*,\"'`‘-‟«»]+\\s*/\\s*[^\\s*,\"'`‘-‟«»]+\\s*$",
  description: "provider/id",
  expected: "one model with its provider, as provider/id",
});

const FallbackSection = section(
  {
    enabled: flag("false: never move to another model."),
    fallback_models: Type.Array(Model, {
      description: "The chain for models in no class.",
      expected: "a list of models",
    }),
    cooldown_seconds: seconds(
      "How long a failed model is left alone when its provider states no wait. At least 1 is used.",
    ),
    max_wait_seconds: seconds(
      "How long to wait in one outage, while the whole class is down. By default 21600 for a named task.",
    ),
    max_fallback_attempts: Type.Integer({
      minimum: 0,
      description: "Hops in a row without an answer.",
      expected: "a whole number, 0 or more",
    }),
    timeout_seconds: seconds("Silence that counts as a failure. 0 is off."),
    retry_on_errors: Type.Array(Type.Integer({ minimum: 100, maximum: 599, expected: "an HTTP status, such as 409" }), {
      description: "More HTTP statuses that fail over.",
      expected: "a list of HTTP statuses",
    }),
    retryable_error_patterns: Type.Array(Type.String({ pattern: "\\S", expected: "text that is not blank" }), {
      description: "More case-insensitive substrings that fail over.",
      expected: "a list of texts",
    }),
    notify_on_fallback: flag("Show a line at each switch."),
    fast_path: flag("omp: skip the transport's own retries of a failing model."),
  },
  FALLBACK_DEFAULTS,
);

const AlertsSection = section(
  {
    command: Type.Array(Type.Union([Type.String(), Type.Number()], { expected: "a word of the command" }), {
      description: "Runs, with no shell, when a task begins to need a person.",
      expected: "a list of words, such as [mail, -s, evenkeel, root]",
    }),
    quiet_seconds: seconds("A working task with no progress for this long is stalled. 0 is off."),
  },
  ALERT_DEFAULTS,
);

const TasksSection = section(
  {
    max_running: Type.Integer({
      minimum: 1,
      description: "Headless tasks at work on this machine. The others are queued.",
      expected: "a whole number, 1 or more",
    }),
    max_usd: Type.Number({
      exclusiveMinimum: 0,
      description: "For one task over all its runs, at the host's prices.",
      expected: "a number of dollars above 0, without quotes or a $",
    }),
    max_hours: Type.Number({
      exclusiveMinimum: 0,
      description: "For one task over all its runs, not counting queues and waits.",
      expected: "a number of hours above 0, without quotes or a unit",
    }),
    max_repeats: Type.Integer({
      minimum: 0,
      description: "Quick calls in a row that repeat earlier calls and their results. 0 is off.",
      expected: "a whole number, 0 or more",
    }),
    verify_seconds: seconds("How long the command of --verify may run.", 1),
  },
  TASK_DEFAULTS,
);

const SpendingSection = section({
  paid: Type.Array(
    Type.String({
      pattern: "^\\s*[^\\s/*,\"'`‘-‟«»]+(\\s*/\\s*[^\\s*,\"'`‘-‟«»]+)?\\s*$",
      expected: "one provider, or one model as provider/id",
    }),
    {
      description: "Providers, or single models, that bill by the token.",
      expected: "a list of providers or models",
    },
  ),
  max_usd_per_day: Type.Number({
    minimum: 0,
    description: "On those and on a plan's paid overage, all tasks together, in any 24 hours.",
    expected: "a number of dollars, without quotes or a $",
  }),
  reserve: Type.Record(
    Type.String(),
    Type.Number({ minimum: 0, maximum: 100, expected: "a percentage from 0 to 100, without quotes or a %" }),
    {
      description: "For a provider, the percentage of its week that tasks leave for you. It shrinks to 0 at the reset.",
      expected: "a map of providers to percentages",
    },
  ),
});

const CompactionSection = section(
  {
    mode: Type.Union([Type.Literal("off"), Type.Literal("hint"), Type.Literal("auto")], {
      description: "hint shows a line at a good checkpoint; auto compacts there.",
      expected: "off, hint or auto",
    }),
    share_context: flag("Consent to send an excerpt of the conversation to the judge."),
    defer: flag("Put automatic compaction off briefly while the work is judged unfinished."),
    judge_model: Type.String({ pattern: "^\\S+$", description: "The judge's model name.", expected: "a model's name" }),
    judge_seconds: seconds("How long the judge has to answer.", 0.1),
    token_budget: Type.Integer({
      minimum: 1,
      description: "Stands in for a larger context window when the floor is computed.",
      expected: "a whole number of tokens",
    }),
    metrics_file: Type.String({
      minLength: 1,
      description: "Where to append metrics, as JSON Lines. Relative to this file.",
      expected: "a path",
    }),
  },
  COMPACTION_DEFAULTS,
);

const Seat = Type.Object(
  {
    host: Type.Union([Type.Literal("omp"), Type.Literal("pi")], { expected: "omp or pi" }),
    model: Type.Optional(Model),
    class: Type.Optional(Type.String({ expected: "the name of a class" })),
    effort: Type.Optional(Type.String({ description: "A thinking level.", expected: "a thinking level" })),
  },
  { additionalProperties: false, expected: "a seat, such as {host: pi, model: provider/id}" },
);
const Seats = Type.Union([Seat, Type.Array(Seat, { minItems: 1, expected: "a list of at least one seat" })]);

const PanelSection = section(
  {
    analyst_a: Seats,
    analyst_b: Seats,
    judge: Seats,
    read: Type.Array(Type.String({ pattern: "\\S", expected: "a path" }), {
      description: "What members may read besides the working directory. Relative to this file.",
      expected: "a list of paths",
    }),
    shell: flag("Let members run shell commands, for live checks."),
    deadline_seconds: seconds("How long each member may run.", 1),
  },
  PANEL_DEFAULTS,
);

export const PolicyFile = section({
  classes: Type.Record(Type.String(), Type.Array(Model, { minItems: 1, expected: "a list of at least one model" }), {
    description: "Equals, in order of preference. Nothing stands in for a model that is alone in its class.",
    expected: "a map of class names to lists of models",
  }),
  aliases: Type.Record(
    Type.String(),
    Type.Array(Type.String({ pattern: "\\S", expected: "a model's id" }), { expected: "a list of ids" }),
    {
      description: "For a model, the other names that its provider may answer with.",
      expected: "a map of models to lists of ids",
    },
  ),
  fallback: FallbackSection,
  alerts: AlertsSection,
  tasks: TasksSection,
  spending: SpendingSection,
  compaction: CompactionSection,
  panel: PanelSection,
});

export type PolicyFile = Static<typeof PolicyFile>;
export type Seat = Static<typeof Seat>;
