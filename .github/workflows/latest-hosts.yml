name: Latest hosts

on:
  schedule:
    - cron: "17 4 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  routing:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
          cache: npm
      - run: sudo apt-get update -qq && sudo apt-get install -y -qq tmux
      - run: npm ci
      - name: Install the latest omp and Pi
        run: |
          omp=$(.ci/hosts omp latest)
          pi=$(.ci/hosts pi latest)
          printf 'EVENKEEL_OMP=%s\nEVENKEEL_PI=%s\n' "$omp" "$pi" >>"$GITHUB_ENV"
      - run: npm run test:routing

  gateways:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
          cache: npm
      - uses: mamba-org/setup-micromamba@v2
      - run: npm ci
      - run: npm run test:gateways
