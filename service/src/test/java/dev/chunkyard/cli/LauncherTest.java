package dev.chunkyard.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** The launcher's start-up caches, with the real scripts and JVM. The jar is a small one, since ours takes long to learn. */
@DisabledOnOs(OS.WINDOWS)
class LauncherTest {
    @TempDir
    Path folder;

    private final Map<String, String> environment = new HashMap<>();
    private Path root;
    private Path home;

    @BeforeEach
    void install() throws IOException {
        root = folder.resolve("an install");
        home = Files.createDirectory(folder.resolve("a home"));
        for (String part : List.of("bin", "libexec")) {
            Path target = Files.createDirectories(root.resolve(part));
            try (Stream<Path> files = Files.list(Path.of("src/dist", part))) {
                for (Path file : files.toList())
                    Files.copy(file, target.resolve(file.getFileName()), StandardCopyOption.COPY_ATTRIBUTES);
            }
        }
        environment.put("PATH", System.getenv("PATH"));
        environment.put("JAVA_HOME", System.getProperty("java.home"));
        environment.put("HOME", home.toString());
    }

    @Test
    void commandsAtOnceMakeOneCacheWhichIsUsedOnlyWhileItFits() throws Exception {
        pack("old", 0);
        List<Process> first = List.of(start("list"), start("list"), start("serve"));
        for (Process process : first) assertThat(output(process)).isEqualTo("old");
        Path caches = home.resolve(".cache/chunkyard/start");
        await().atMost(Duration.ofMinutes(5))
                .until(() -> names(caches).size() == 1
                        && names(caches.resolve(names(caches).getFirst())).equals(List.of("command", "log", "serve")));
        assertThat(isFromCache("list")).isTrue();
        assertThat(isFromCache("serve")).isTrue();
        Set<PosixFilePermission> own = Files.getPosixFilePermissions(caches);
        Files.setPosixFilePermissions(caches, PosixFilePermissions.fromString("rwxrwxrwx"));
        assertThat(isFromCache("list"))
                .as("from a folder that anyone can write")
                .isFalse();
        Files.setPosixFilePermissions(caches, own);

        for (String options : List.of("-Xshare:off", "-XX:-UseZGC -XX:+UseSerialGC -XX:+UseCompactObjectHeaders")) {
            environment.put("CHUNKYARD_JAVA_OPTS", options);
            assertBothSayOnly("old");
        }
        environment.remove("CHUNKYARD_JAVA_OPTS");
        for (String kind : List.of("command", "serve")) {
            Path cache = caches.resolve(names(caches).getFirst()).resolve(kind);
            Files.delete(cache);
            Files.write(cache, new byte[10_000]);
        }
        assertBothSayOnly("old");

        pack("a newer one", 1);
        Process failing = start("--make-cache");
        assertThat(new String(failing.getInputStream().readAllBytes(), UTF_8)).contains("could not be made");
        assertThat(failing.waitFor()).isNotZero();
        assertThat(names(caches).stream().map(name -> names(caches.resolve(name))))
                .containsExactlyInAnyOrder(List.of("command", "log", "serve"), List.of("log"));
        assertBothSayOnly("a newer one");
    }

    @Test
    void commandsRunWithoutAFolderForTheCache() throws Exception {
        pack("plain", 0);
        environment.put("CHUNKYARD_JAVA_CACHE", "off");
        assertBothSayOnly("plain");
        assertThat(home).isEmptyDirectory();
        environment.remove("CHUNKYARD_JAVA_CACHE");

        Files.createFile(home.resolve(".cache"));
        assertBothSayOnly("plain");
        environment.remove("HOME");
        assertBothSayOnly("plain");
    }

    @Test
    void theRealTrainingRunsToItsEnd() throws Exception {
        ProcessBuilder training = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "@" + root.resolve("libexec/jvm.options"),
                        "-Xmx512m",
                        "-Duser.home=.",
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+UseSerialGC",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Training.class.getName())
                .directory(home.toFile())
                .redirectErrorStream(true);
        training.environment().clear();
        assertThat(output(training.start())).contains("s3://none/: HTTP 404");
        assertThat(home.resolve("restored/worlds/second")).isDirectory();
    }

    private void assertBothSayOnly(String text) throws Exception {
        assertThat(output(start("list"))).isEqualTo(text);
        assertThat(output(start("serve"))).isEqualTo(text);
    }

    private boolean isFromCache(String command) throws Exception {
        environment.put("CHUNKYARD_JAVA_OPTS", "-Xlog:class+load");
        return output(start(command)).contains("dev.chunkyard.cli.Main source: shared objects file");
    }

    /** Makes a jar whose command prints a text, and whose training ends with a code. */
    private void pack(String text, int trainingExit) throws IOException {
        Path source = Files.writeString(folder.resolve("Main.java"), """
                package dev.chunkyard.cli;
                class Main { public static void main(String[] args) { System.out.println("%s"); } }
                class Training { public static void main(String[] args) { Main.main(args); System.exit(%d); } }
                """.formatted(text, trainingExit));
        String classes = folder.resolve("classes").toString();
        Path jar = Files.createDirectories(root.resolve("lib")).resolve("small.jar");
        tool("javac", "-proc:none", "-cp", classes, "-d", classes, source.toString());
        tool("jar", "--create", "--no-compress", "--file", jar.toString(), "-C", classes, ".");
    }

    private static void tool(String name, String... arguments) {
        assertThat(ToolProvider.findFirst(name).orElseThrow().run(System.out, System.err, arguments))
                .isZero();
    }

    private Process start(String command) throws IOException {
        ProcessBuilder builder =
                new ProcessBuilder(root.resolve("bin/chunkyard").toString(), command).redirectErrorStream(true);
        builder.environment().clear();
        builder.environment().putAll(environment);
        return builder.start();
    }

    private static String output(Process process) throws Exception {
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
        return output.strip();
    }

    private static List<String> names(Path folder) {
        return folder.toFile().list() instanceof String[] names
                ? Stream.of(names).sorted().toList()
                : List.of();
    }
}
