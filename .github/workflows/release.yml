# CONTRIBUTING.md lists the secrets and variables.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+", "v[0-9]+.[0-9]+.[0-9]+-*"]

permissions:
  contents: read

# Each job publishes in one place, so that one which failed can be run again alone. What cannot be taken back comes late.
jobs:
  test:
    uses: ./.github/workflows/ci.yml

  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    environment: release
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: "25"
      - run: ./dev release "${GITHUB_REF_NAME#v}" "-Dhomepage=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
        env:
          MAVEN_GPG_KEY: ${{ secrets.GPG_KEY }}
          MAVEN_GPG_PASSPHRASE: ${{ secrets.GPG_PASSPHRASE }}
      - name: The archive's template passes its test against the artifacts
        run: |
          version=${GITHUB_REF_NAME#v}
          tar -xzf "dist/$version/chunkyard-$version.tar.gz" -C "$RUNNER_TEMP"
          gradle -p "$RUNNER_TEMP/chunkyard-$version/template" "-PchunkyardRepository=$PWD/dist/$version/maven" build
      - uses: actions/upload-artifact@v4
        with:
          name: archives
          path: dist/*/chunkyard-*
          if-no-files-found: error

  image:
    needs: [test, build]
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    environment: release
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: "25"
      - run: mvn --batch-mode --quiet versions:set "-DnewVersion=${GITHUB_REF_NAME#v}"
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - uses: docker/login-action@v3
        with:
          registry: ${{ vars.IMAGE_REGISTRY }}
          username: ${{ secrets.IMAGE_USERNAME }}
          password: ${{ secrets.IMAGE_PASSWORD }}
      # Tags the version, and `latest` unless it is a prerelease.
      - id: names
        uses: docker/metadata-action@v5
        with:
          images: ${{ vars.IMAGE_REGISTRY && format('{0}/{1}', vars.IMAGE_REGISTRY, vars.IMAGE) || vars.IMAGE }}
          tags: type=semver,pattern={{version}}
      - uses: docker/build-push-action@v6
        with:
          context: .
          file: deploy/Dockerfile
          target: server
          platforms: linux/amd64,linux/arm64
          tags: ${{ steps.names.outputs.tags }}
          labels: ${{ steps.names.outputs.labels }}
          push: true

  central:
    needs: image
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    environment: release
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: "25"
          server-id: central
          server-username: CENTRAL_USERNAME
          server-password: CENTRAL_PASSWORD
      - run: ./dev release "${GITHUB_REF_NAME#v}" "-Dhomepage=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" -Pcentral
        env:
          MAVEN_GPG_KEY: ${{ secrets.GPG_KEY }}
          MAVEN_GPG_PASSPHRASE: ${{ secrets.GPG_PASSPHRASE }}
          CENTRAL_USERNAME: ${{ secrets.CENTRAL_USERNAME }}
          CENTRAL_PASSWORD: ${{ secrets.CENTRAL_PASSWORD }}

  archives:
    needs: central
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: archives
      - run: |
          cd "${GITHUB_REF_NAME#v}"
          sha256sum chunkyard-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes "--prerelease=$PRERELEASE" chunkyard-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          PRERELEASE: ${{ contains(github.ref_name, '-') }}
