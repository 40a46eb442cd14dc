package dev.chunkyard.example;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkyard.example.deploy.Checkout;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;
import net.minestom.server.Git;

/**
 * Packs shards as a user would, against the client that is being tested. The builds see the machine's local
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

    /** {@link PackedShard}, packed by Maven Shade. */
    Path shade() throws IOException, InterruptedException {
        Path project = folder.resolve("shade");
        Path sources = Files.createDirectories(project.resolve("src/main/java"));
        Files.copy(Path.of("src/test/fat-jar/pom.xml"), project.resolve("pom.xml"));
        Files.copy(
                Path.of("src/test/java/dev/chunkyard/example/PackedShard.java"), sources.resolve("PackedShard.java"));
        Files.copy(
                Path.of("src/main/java/dev/chunkyard/example/ShardConsole.java"), sources.resolve("ShardConsole.java"));
        build(
                project,
                "mvn",
                "--batch-mode",
                "--quiet",
                "-DchunkyardVersion=" + VERSION,
                "-DminestomVersion=" + Git.version(),
                "package");
        return project.resolve("target/shard-1.jar");
    }

    /** The template as it is, packed by Gradle Shadow once its own test has passed. */
    Path template() throws IOException, InterruptedException {
        Path project = folder.resolve("template");
        for (String part : List.of("settings.gradle", "build.gradle", "gradle.properties", "maps", "src"))
            copy(Checkout.ROOT.resolve("template").resolve(part), folder);
        assertThat(project.resolve("gradle.properties"))
                .content()
                .contains("chunkyardVersion=" + VERSION + "\n", "minestomVersion=" + Git.version() + "\n");
        build(project, "gradle", "--no-daemon", "--quiet", "test", "shadowJar");
        return project.resolve("build/libs/arena-all.jar");
    }

    /** Copies a file or folder of the checkout to the same path under another root. */
    static void copy(Path tree, Path root) throws IOException {
        try (Stream<Path> all = Files.walk(tree)) {
            for (Path file : all.filter(Files::isRegularFile).toList()) {
                Path copy = root.resolve(Checkout.ROOT.relativize(file));
                Files.createDirectories(copy.getParent());
                Files.copy(file, copy, StandardCopyOption.COPY_ATTRIBUTES);
            }
        }
    }

    /** Removes the links, so that nothing that clears the folder can follow them. */
    @Override
    public void close() throws IOException {
        try (Stream<Path> all = Files.walk(repository, 2)) {
            for (Path link : all.filter(Files::isSymbolicLink).toList()) Files.delete(link);
        }
    }

    private void build(Path project, String... command) throws IOException, InterruptedException {
        Path log = folder.resolve(project.getFileName() + ".log");
        ProcessBuilder builder = new ProcessBuilder(command)
                .directory(project.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile());
        builder.command().add("-Dmaven.repo.local=" + repository);
        builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        builder.environment().merge("JAVA_TOOL_OPTIONS", " -XX:TieredStopAtLevel=1 -XX:+UseSerialGC", String::concat);
        // A developer's settings for a real server must not reach a test's own.
        builder.environment()
                .putAll(Map.of(
                        "CHUNKYARD_TLS", "true", "CHUNKYARD_TOKEN_FILE", "absent", "CHUNKYARD_CA_FILE", "absent"));
        Process process = builder.start();
        try {
            assertThat(process.waitFor(10, TimeUnit.MINUTES) && process.exitValue() == 0)
                    .as(Files.readString(log))
                    .isTrue();
        } finally {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly();
        }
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
