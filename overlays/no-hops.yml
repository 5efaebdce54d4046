# Stop and report: no session in this process ever changes model by itself. pins.yml explains the other switches.
retry:
  modelFallback: false
  usageAwareFallback: false
contextPromotion:
  enabled: false
providers:
  anthropic:
    serverSideFallback: false
prewalk:
  enabled: false
  auto: "off"
task:
  prewalk: false
  agentPrewalkAuto: null
compaction:
  methodOrder: [remote, handoff, snapcompact, spotlight, shake]
