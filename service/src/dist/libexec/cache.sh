# shellcheck shell=sh disable=SC2154
# Sourced by bin/chunkyard, which has set $root, $java_home and CLASSPATH. Keeps the JVM's start-up caches.

# Prints the folder for the caches of this Java and these jars, or nothing if there are to be none.
find_cache() {
    case ${CHUNKYARD_JAVA_CACHE:-} in off | OFF | false | no | 0) return 0 ;; esac
    # Java would refuse to start with ours beside one of these.
    case "${CHUNKYARD_JAVA_OPTS:-} ${JAVA_TOOL_OPTIONS:-} ${JDK_JAVA_OPTIONS:-} ${_JAVA_OPTIONS:-}" in
    *-Xshare* | *SharedArchive* | *ClassList* | *ArchiveClasses* | *RecordDynamicDump* | *-XX:AOT*) return 0 ;;
    esac
    caches=$root/start-cache
    if [ ! -d "$caches" ]; then
        # A cache is code, so it must not lie in another user's folder.
        own=${XDG_CACHE_HOME:-${HOME:-/dev/null}/.cache}
        # shellcheck disable=SC3067
        { [ -e "$own" ] || { [ -O "${own%/*}" ] && mkdir -m 700 "$own"; }; } && [ -O "$own" ] || return 0
        caches=$own/chunkyard/start
    fi
    set -- "$java_home/lib/modules" "$root"/lib/*.jar "$root"/libexec/*.options
    files=$(stat -L -c '%n %s %Y' "$@" || stat -L -f '%N %z %m' "$@") || return 0
    sum=$(echo "$files" | cksum)
    cache=$caches/${sum%% *}
    is_safe "${caches%/start}" "$caches" "$cache" "$cache/command" "$cache/serve" || return 0
    echo "$cache"
}

# Whether only this user or root can change those of the paths that are there.
is_safe() {
    [ -z "$(find -H "$@" -prune \( ! -user 0 ! -user "$(id -u)" -o -perm -g+w -o -perm -o+w \) 2>/dev/null)" ]
}

# Fills the folder $1, unless another process has begun to within the last hour. Making the folder is the lock.
make_cache() (
    umask 022
    find "$1" -prune -mmin +60 -exec rm -rf {} + 2>/dev/null || true
    mkdir -p "${1%/*}" && mkdir "$1" && cd "$1" || exit
    # shellcheck disable=SC2010
    ls -t .. | grep -x '[0-9]*' | tail -n +4 | while IFS= read -r old; do rm -rf "../$old"; done
    # With ZGC, Java 25 keeps more in an archive of classes than in an ahead-of-time cache.
    # Compiled adapters would tie the commands' cache to one kind of processor.
    train command -XX:AOTCacheOutput=command -XX:+UnlockDiagnosticVMOptions -XX:-AOTAdapterCaching &&
        publish command &&
        train serve -XX:DumpLoadedClassList=../classes -XX:TieredStopAtLevel=1 &&
        train serve -Xshare:dump -XX:SharedClassListFile=../classes -XX:SharedArchiveFile=serve &&
        publish serve || echo "The start-up cache could not be made. See $PWD/log." >&2
    rm -rf draft classes
    [ -f serve ]
)

# Runs Java in an empty folder with no settings of the user's, with the options of $1 and those that follow.
train() (
    options=$root/libexec/$1.options
    shift
    rm -rf draft && mkdir draft && cd draft &&
        env -i LC_ALL=C.UTF-8 "CLASSPATH=$CLASSPATH" "$(command -v nice)" "$java_home/bin/java" \
            "@$root/libexec/jvm.options" "@$options" -Xmx512m -Duser.home=. "$@" dev.chunkyard.cli.Training >../log 2>&1
)

# A cache has its name only once it is whole, also after a power cut.
publish() {
    sync "draft/$1" && mv "draft/$1" "$1"
}
