package dev.chunkyard.example;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkyard.example.deploy.Checkout;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;
import net.minestom.server.Git;

/**
 * Packs {@link PackedShard} as a user would, against the client that is being tested. The builds see the machine's local
 * repository through links, so that they fetch little and the client is installed nowhere else.
 */
final class UserBuild implements AutoCloseable {
    private static final String VERSION = System.getProperty("chunkyard.version");

    private final Path folder;
    private final Path repository;

    UserBuild(Path folder) throws IOException {
        this.folder = folder;
        repository = folder.resolve("repository");
        Path machine = Path.of(System.getProperty("chunkyard.localRepository"));
        linkAllBut("dev", machine, repository);
        linkAllBut("chunkyard", machine.resolve("dev"), repository.resolve("dev"));
        install("chunkyard", Checkout.ROOT);
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            Path built = Path.of(entry);
            if (!built.startsWith(Checkout.ROOT)) continue;
            Path module = Checkout.ROOT.resolve(Checkout.ROOT.relativize(built).getName(0));
            if (built.startsWith(module.resolve("target")) && !module.endsWith("example")) installJar(module, built);
        }
    }

    Path shade() throws IOException, InterruptedException {
        return build("shade", "mvn", "--batch-mode", "--quiet", "package").resolve("target/shard-1.jar");
    }

    Path shadow() throws IOException, InterruptedException {
        return build(
                        "shadow",
                        "gradle",
                        "--no-daemon",
                        "--quiet",
                        "-Dorg.gradle.jvmargs=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
                        "-PchunkyardVersion=" + VERSION,
                        "-PminestomVersion=" + Git.version(),
                        "shadowJar")
                .resolve("build/libs/shard-all.jar");
    }

    /** Removes the links, so that nothing that clears the folder can follow them. */
    @Override
    public void close() throws IOException {
        try (Stream<Path> all = Files.walk(repository, 2)) {
            for (Path link : all.filter(Files::isSymbolicLink).toList()) Files.delete(link);
        }
    }

    private Path build(String name, String... command) throws IOException, InterruptedException {
        Path project = folder.resolve(name), log = folder.resolve(name + ".log");
        Path sources = Files.createDirectories(project.resolve("src/main/java"));
        for (String file : List.of("pom.xml", "build.gradle", "settings.gradle"))
            Files.copy(Path.of("src/test/fat-jar", file), project.resolve(file));
        Files.copy(
                Path.of("src/test/java/dev/chunkyard/example/PackedShard.java"), sources.resolve("PackedShard.java"));
        Files.copy(
                Path.of("src/main/java/dev/chunkyard/example/ShardConsole.java"), sources.resolve("ShardConsole.java"));

        ProcessBuilder builder = new ProcessBuilder(command)
                .directory(project.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile());
        builder.command()
                .addAll(List.of(
                        "-Dmaven.repo.local=" + repository,
                        "-DchunkyardVersion=" + VERSION,
                        "-DminestomVersion=" + Git.version()));
        builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        builder.environment().merge("MAVEN_OPTS", " -XX:TieredStopAtLevel=1", String::concat);
        Process process = builder.start();
        try {
            assertThat(process.waitFor(10, TimeUnit.MINUTES) && process.exitValue() == 0)
                    .as(Files.readString(log))
                    .isTrue();
        } finally {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly();
        }
        return project;
    }

    /** Maven gives a test the jars of other modules when it has packed them, and otherwise their folders. */
    private void installJar(Path module, Path built) throws IOException {
        String artifact = "chunkyard-" + module.getFileName();
        Path jar = install(artifact, module).resolve(artifact + "-" + VERSION + ".jar");
        if (Files.isRegularFile(built)) Files.copy(built, jar);
        else
            assertThat(ToolProvider.findFirst("jar")
                            .orElseThrow()
                            .run(System.out, System.err, "cf", jar.toString(), "-C", built.toString(), "."))
                    .isZero();
    }

    private Path install(String artifact, Path module) throws IOException {
        Path home = Files.createDirectories(repository.resolve("dev/chunkyard", artifact, VERSION));
        Files.copy(module.resolve("pom.xml"), home.resolve(artifact + "-" + VERSION + ".pom"));
        return home;
    }

    private static void linkAllBut(String name, Path from, Path to) throws IOException {
        Files.createDirectories(to);
        try (Stream<Path> children = Files.list(from)) {
            for (Path child : children.filter(path -> !path.endsWith(name)).toList())
                Files.createSymbolicLink(to.resolve(child.getFileName()), child);
        }
    }
}
