// What a policy means where it is silent.

export const FALLBACK_DEFAULTS = {
  enabled: true,
  fallback_models: [] as string[],
  cooldown_seconds: 60,
  max_wait_seconds: 300,
  max_fallback_attempts: 100,
  timeout_seconds: 0,
  retry_on_errors: [] as number[],
  retryable_error_patterns: [] as string[],
  notify_on_fallback: true,
  fast_path: true,
};

/** For a named task, which nobody is watching. It covers a subscription's window. */
export const TASK_WAIT_SECONDS = 21_600;

export const ALERT_DEFAULTS = {
  command: [] as string[],
  quiet_seconds: 900,
};

export const TASK_DEFAULTS = {
  max_repeats: 50,
  verify_seconds: 1800,
};

export const COMPACTION_DEFAULTS = {
  mode: "off" as "off" | "hint" | "auto",
  share_context: false,
  defer: false,
  judge_model: "jev-latest",
  judge_seconds: 2,
};

export const PANEL_DEFAULTS = {
  read: [] as string[],
  shell: false,
  deadline_seconds: 1800,
};

export const SEAT_NAMES = ["analyst_a", "analyst_b", "judge"] as const;
export type SeatName = (typeof SEAT_NAMES)[number];
