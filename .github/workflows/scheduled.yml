name: Nightly tests, other hosts and gateways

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
    strategy:
      fail-fast: false
      matrix:
        include:
          - { omp: latest, pi: latest }
          - { omp: 18.2.3, pi: 0.87.1 }
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 26
          cache: npm
      - run: sudo apt-get update -qq && sudo apt-get install -y -qq tmux
      - run: npm ci
      - name: Install omp and Pi
        run: |
          omp=$(.ci/hosts omp ${{ matrix.omp }})
          pi=$(.ci/hosts pi ${{ matrix.pi }})
          printf 'EVENKEEL_OMP=%s\nEVENKEEL_PI=%s\n' "$omp" "$pi" >>"$GITHUB_ENV"
      - run: npm run test:routing

  gateways:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 26
          cache: npm
      - uses: mamba-org/setup-micromamba@v2
      - run: npm ci
      - run: npm run test:gateways

  nightly:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 26
          cache: npm
      - run: sudo apt-get update -qq && sudo apt-get install -y -qq tmux ripgrep
      - run: npm ci
      - run: npm run test:nightly
