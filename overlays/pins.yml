# For any models: let omp's chains hop, come back afterwards, and close its other routes to a different model.
retry:
  modelFallback: true
  # Any other value keeps a 401 or a 503 from reaching an equal.
  fallbackOn: any
  # Under `never`, one bad minute leaves a session on its stand-in for good.
  fallbackRevertPolicy: cooldown-expiry
  # Switches before anything has failed, and never switches back.
  usageAwareFallback: false
# Moves an overflowing session to a model with a larger window, whatever the chains say.
contextPromotion:
  enabled: false
# Lets Anthropic answer with another model.
providers:
  anthropic:
    serverSideFallback: false
# These hand the work to the `smol` role once editing begins.
prewalk:
  enabled: false
  auto: "off"
task:
  prewalk: false
  agentPrewalkAuto: null
# omp 19's default order without `smolscan` and `soft`, which ask the models of other roles for the summary.
# The extension puts them back, since it holds summaries to the class by itself.
compaction:
  methodOrder: [remote, handoff, snapcompact, spotlight, shake]
