# Added by `evenkeel panel` to its omp members, which must see nothing but the question and the files.
# `--no-extensions` still starts a project's MCP servers.
mcp:
  enableProjectConfig: false
# An advisor is a second model, and a memory could carry one member's findings to another.
advisor:
  enabled: false
memory:
  backend: "off"
# Later omps let processes in one folder send messages to each other.
task:
  crossInstance: false
