// The kinds of failure, and what each one calls for.

interface Response {
  /** `hop`: ask an equal. `stop`: end the run. `leave`: the host deals with it, as by compacting. */
  next: "hop" | "stop" | "leave";
  /** Worth one more try on the same model, for its prompt cache. */
  retry?: true;
  /** Passes without a person's help, so it is worth waiting for. */
  heals?: true;
  /** Whose trouble it is. By default, this process's alone. */
  scope?: "account" | "fleet";
}

const TABLE = {
  rate_limit: { next: "hop", heals: true, scope: "account" },
  quota: { next: "hop", heals: true, scope: "account" },
  billing: { next: "hop", scope: "account" },
  model_missing: { next: "hop", scope: "account" },
  overloaded: { next: "hop", heals: true, scope: "fleet" },
  configured: { next: "hop", heals: true, scope: "fleet" },
  server: { next: "hop", retry: true, heals: true, scope: "fleet" },
  network: { next: "hop", retry: true, heals: true, scope: "fleet" },
  silence: { next: "hop", heals: true },
  loop: { next: "hop", heals: true },
  empty: { next: "hop", retry: true },
  auth: { next: "hop" },
  bad_request: { next: "hop" },
  content_policy: { next: "stop" },
  context_overflow: { next: "leave" },
  /** An overflow that the host's compaction did not mend. */
  too_large: { next: "hop" },
  aborted: { next: "leave" },
} satisfies Record<string, Response>;

export type Kind = keyof typeof TABLE;
export const KINDS: Record<Kind, Response> = TABLE;

/** Whether the provider's other models are likely to fail in the same way. */
export function spendsAccount(kind: string | undefined): boolean {
  return kind === "quota" || kind === "billing";
}

/** Failures that we find by ourselves, in the words that we report them with. */
export const SILENCE = "evenkeel: the stream was silent";
export const NO_ANSWER = "evenkeel: the reply held no answer";
