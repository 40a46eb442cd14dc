# From the repository's root:
#   docker build -f deploy/Dockerfile -t chunkyard:0.1.0 .
#   docker build -f deploy/Dockerfile -t chunkyard-shard:0.1.0 --target shard .

# Jars run anywhere, so a build for another processor compiles them without emulation.
FROM --platform=$BUILDPLATFORM maven:3.9-eclipse-temurin-25 AS jars
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/root/.m2,sharing=locked \
    mvn --batch-mode --no-transfer-progress --quiet -Dquick -Dmaven.test.skip -DincludeScope=runtime \
        -pl service,example -am package dependency:copy-dependencies \
    && for module in service example; do \
        mkdir -p "out/$module/lib" \
        && cp "$module"/target/*.jar "$module"/target/dependency/*.jar "out/$module/lib" \
        && cp -R LICENSE service/src/dist/libexec "out/$module" || exit 1; \
    done \
    && cp -R service/src/dist/bin out/service \
    && cp deploy/docker/* out/service/bin \
    && chmod -R a+rX out \
    && chmod a+x out/service/bin/*

# A Java with only the modules in use, plus jcmd and Flight Recorder for looking into a running server.
FROM eclipse-temurin:25-jdk AS java
RUN jlink --output /java --no-header-files --no-man-pages --compress zip-6 --generate-cds-archive --add-modules \
    java.compiler,java.desktop,java.naming,java.net.http,java.sql,jdk.charsets,jdk.jcmd,jdk.jfr,jdk.management,jdk.net,jdk.unsupported,jdk.zipfs

FROM debian:trixie-slim AS base
# A new named volume takes the owner of the folder that it is mounted on.
RUN groupadd --gid 10001 chunkyard \
    && useradd --uid 10001 --gid 10001 --no-create-home --home-dir /tmp --shell /usr/sbin/nologin chunkyard \
    && install -d -o 10001 -g 10001 /data /secrets/server /secrets/shard /secrets/grafana
COPY --from=java /java /opt/java
ENV JAVA_HOME=/opt/java
ENV PATH=/opt/chunkyard/bin:/opt/java/bin:$PATH
ENV LANG=C.UTF-8
LABEL org.opencontainers.image.licenses=Apache-2.0
USER 10001:10001

FROM base AS shard
COPY --from=jars /source/out/example /opt/chunkyard
ENV SHARD_HOST=0.0.0.0
EXPOSE 25565
ENTRYPOINT ["java", "@/opt/chunkyard/libexec/jvm.options", "-cp", "/opt/chunkyard/lib/*", "dev.chunkyard.example.Shard"]

# The launcher sizes the heap from the container's memory limit.
FROM base AS server
# chunkyard-first-run makes a cluster's certificate with it.
USER root
RUN apt-get update && apt-get install --yes --no-install-recommends openssl && rm -rf /var/lib/apt/lists/*
COPY --from=jars /source/out/service /opt/chunkyard
# Now, since a container's root may be read-only. An emulator may fail at it, which only leaves starts slower.
RUN mkdir /opt/chunkyard/start-cache && { chunkyard --make-cache || true; } && chmod -R a+rX /opt/chunkyard/start-cache && rm -rf /tmp/*
USER 10001:10001
ENV CHUNKYARD_DATA=/data
ENV CHUNKYARD_HOST=0.0.0.0
VOLUME /data
EXPOSE 25590 25591 25592
HEALTHCHECK --interval=5s --timeout=5s --start-period=30m CMD ["chunkyard-ready"]
ENTRYPOINT ["chunkyard"]
CMD ["serve"]
