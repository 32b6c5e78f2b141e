# Compares a pull request's build with its base. Both builds of a benchmark run on one runner, interleaved.
name: Benchmarks

on: pull_request

permissions:
  contents: read

concurrency:
  group: benchmarks-${{ github.ref }}
  cancel-in-progress: true

jobs:
  build:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        include:
          - side: base
            ref: ${{ github.event.pull_request.base.sha }}
          - side: head
            ref: ${{ github.sha }}
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ matrix.ref }}
      - run: cargo build --release --locked
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.side }}
          path: target/release/tierup

  measure:
    needs: build
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: builds
          pattern: "{base,head}"
      - run: chmod +x builds/*/tierup
      - run: scripts/gate measure builds/base/tierup builds/head/tierup "$SHARD" shards core libraries --budget 20s
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: shards/*/results.json

  judge:
    needs: measure
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: head
          path: builds/head
      - uses: actions/download-artifact@v4
        with:
          path: shards
          pattern: shard-*
      - run: chmod +x builds/head/tierup
      - run: scripts/gate judge builds/head/tierup shards tierup-report >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: report
          path: tierup-report
