# shellcheck shell=sh
# Sourced by bin/chunkyard and ./dev.

# Prints the major version of the Java in a folder, or 0.
java_version() {
    major=$(sed -n 's/^JAVA_VERSION="\([0-9]*\).*/\1/p' "$1/release" 2>/dev/null) || true
    echo "${major:-0}"
}

# Prints the folders that may hold a Java, best first.
java_candidates() {
    echo "${JAVA_HOME:-}"
    on_path=$(command -v java) && on_path=$(readlink -f "$on_path" 2>/dev/null) && echo "${on_path%/bin/java*}"
    home=${HOME:-/nonexistent}
    printf '%s\n' /usr/lib/jvm/* /usr/lib64/jvm/* /usr/java/* /opt/java/* /opt/*jdk* /usr/local/*jdk* \
        /Library/Java/JavaVirtualMachines/*/Contents/Home "$home"/Library/Java/JavaVirtualMachines/*/Contents/Home \
        /opt/homebrew/opt/openjdk*/libexec/openjdk.jdk/Contents/Home \
        /usr/local/opt/openjdk*/libexec/openjdk.jdk/Contents/Home /home/linuxbrew/.linuxbrew/opt/openjdk*/libexec \
        "$home"/.sdkman/candidates/java/* "$home"/.jdks/* "$home"/.gradle/jdks/* "$home"/.jbang/cache/jdks/* \
        "$home"/.asdf/installs/java/* "$home"/.local/share/mise/installs/java/* "$home"/.jenv/versions/* \
        "/c/Program Files"/*/*jdk* "/c/Program Files"/Zulu/*
}

# Prints the folder of a Java 25, or else of a later one, that has the given program: java or javac.
find_java() {
    for comparison in -eq -gt; do
        found=$(java_candidates 2>/dev/null | while IFS= read -r folder; do
            if [ -x "$folder/bin/$1" ] && test "$(java_version "$folder")" "$comparison" 25; then
                echo "$folder" && break
            fi
        done)
        if [ -n "$found" ]; then
            echo "$found"
            return
        fi
    done
    cat >&2 <<'TEXT'
Chunkyard needs JDK 25, and found none. Install one, or point JAVA_HOME at yours:
  Debian, Ubuntu   sudo apt install openjdk-25-jdk-headless
  Fedora           sudo dnf install java-25-openjdk-devel
  macOS            brew install --cask temurin@25
  Windows          winget install EclipseAdoptium.Temurin.25.JDK
  anywhere         https://adoptium.net/temurin/releases/?version=25
TEXT
    return 1
}
