name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  # These runners have Docker, so the scenario also runs on the images, once for each processor.
  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: "25"
          cache: maven
      - if: runner.arch == 'X64'
        run: .ci/run
        env:
          # These runners block Chromium's sandbox.
          CHUNKYARD_TEST_BROWSER: google-chrome
      # Ubuntu has Chromium for Arm only as a snap, so the tests that need other programs are left to x86.
      - if: runner.arch != 'X64'
        run: ./dev test
      - run: ./dev install
      - if: runner.arch == 'X64'
        run: ./dev release 0.0.0 -Dgpg.skip
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: test-reports-${{ matrix.runner }}
          path: "*/target/surefire-reports"

  deploy:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Build the manifests, without and with the optional parts
        run: |
          kubectl kustomize deploy/kubernetes >/dev/null
          sed -i 's|# - components/|- components/|' deploy/kubernetes/kustomization.yaml
          kubectl kustomize deploy/kubernetes >/dev/null
      - run: docker compose up --build --detach
      - name: Prometheus reaches all three targets, and Grafana has the three dashboards
        shell: bash
        run: |
          eventually() {
            for _ in $(seq 60); do "$@" && return; sleep 2; done
            return 1
          }
          scraped() {
            curl -fsS 'localhost:9090/api/v1/query?query=sum(up)' | jq -e '.data.result[0].value[1] == "3"'
          }
          provisioned() {
            password=$(docker compose exec -T grafana cat /secrets/grafana/password)
            curl -fsS -u "admin:$password" 'localhost:3000/api/search?tag=chunkyard' | jq -e 'length == 3'
          }
          eventually scraped
          eventually provisioned
          docker compose exec -T chunkyard chunkyard list | grep -x demo
      - if: failure()
        run: docker compose logs
