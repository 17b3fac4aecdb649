name: Test and package

on:
  push:
    branches: [main]
    tags: ['v*']
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-24.04
    # The tests install the brokers and browsers that they talk to, as root, from Debian 12.
    container:
      image: node:20-bookworm
      options: --init --shm-size=1g
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Take the npm that the lock file is from
        run: npm install --global npm@11
      - run: .ci/run
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: test-results
          path: test-results
          if-no-files-found: ignore

  package:
    needs: test
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
          cache: npm
      - run: npm run package
      - if: runner.os == 'Linux'
        env:
          HOMEPAGE: ${{ github.server_url }}/${{ github.repository }}
        run: |
          npm run package -- --linux deb "-c.extraMetadata.homepage=$HOMEPAGE"
          npm pack --pack-destination release
      - uses: actions/upload-artifact@v4
        with:
          name: tocsin-${{ runner.os }}
          path: release/tocsin-*
          if-no-files-found: error
