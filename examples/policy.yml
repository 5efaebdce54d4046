# evenkeel's policy. After a change, run `evenkeel check` and `evenkeel drill`.

# A class lists equals, in order of preference. A session falls back only within the class of the model that it
# was started on, so nothing stands in for a model that is alone in its class.
classes:
  strong: [openai/gpt-5.6-sol, anthropic/claude-sonnet-5]
  easy: [deepseek/deepseek-v4-pro]

# Everything below is optional. The values in `fallback` and `compaction` are the defaults.

# alerts:
#   command: [mail, -s, evenkeel, root]  # gets one line on stdin
#   quiet_seconds: 900            # a working task with no progress for this long is stalled; 0 is off

# tasks:                          # only the last two are set by default
#   max_running: 4                # -p tasks at work on this machine; the others are queued
#   max_usd: 15                   # for one task over all its runs
#   max_hours: 8                  # for one task, not counting queues and waits
#   max_repeats: 50               # quick calls in a row that repeat earlier ones; 0 is off
#   verify_seconds: 1800          # how long the command of --verify may run

# spending:
#   paid: [openrouter]            # providers, or single models, that bill by the token; they are asked last
#   max_usd_per_day: 20           # on those and on a plan's overage, all tasks together, in any 24 hours
#   reserve: {anthropic: 40}      # percent of a plan's week that tasks leave for you

# aliases:                        # other names that a provider may give a model in its replies
#   deepseek/deepseek-v4-pro: [deepseek-chat]

# fallback:
#   enabled: true                 # false: never move to another model
#   fallback_models: []           # the chain for models in no class
#   cooldown_seconds: 60          # a failed model's rest, when its provider states no wait
#   max_wait_seconds: 300         # while the whole class is down; left out, a named task waits 21600
#   max_fallback_attempts: 100    # hops in a row without an answer
#   timeout_seconds: 0            # silence that counts as a failure; 0 is off
#   retry_on_errors: []           # more HTTP statuses that fail over
#   retryable_error_patterns: []  # more case-insensitive substrings that fail over
#   notify_on_fallback: true
#   fast_path: true               # omp: skip the transport's own retries of a failing model

# compaction:
#   mode: "off"                   # off | hint | auto
#   share_context: false          # consent to send an excerpt of the conversation to the judge
#   defer: false                  # put automatic compaction off briefly while the work is unfinished
#   judge_model: jev-latest
#   judge_seconds: 2

# panel:                          # without seats, they are filled from the first class
#   analyst_a: {host: pi, model: anthropic/claude-sonnet-5, effort: high}
#   analyst_b: {host: omp, model: openai/gpt-5.6-sol}
#   judge: {host: pi, class: strong}
#   read: []                      # what members may read besides the working directory
#   shell: false                  # true lets members run commands, for live checks
#   deadline_seconds: 1800
