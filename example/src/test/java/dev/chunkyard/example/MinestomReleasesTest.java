package dev.chunkyard.example;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkyard.testkit.ServerProcess;
import dev.chunkyard.testkit.Terrain;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.FieldModel;
import java.lang.classfile.MethodModel;
import java.lang.classfile.attribute.ConstantValueAttribute;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import net.minestom.server.Git;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** One build of the client, on other Minestoms than its own. The module's pom.xml fetches the releases. */
class MinestomReleasesTest {
    private static final Path JARS = Path.of("target/minestom");

    @TempDir
    static Path data;

    private static ServerProcess server;

    @TempDir
    Path patches;

    @BeforeAll
    static void start() throws IOException {
        Terrain.write(data.resolve("worlds/flat"), 1, Terrain::flat);
        server =
                new ServerProcess(data, 0, data.resolve("log"), List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"));
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    static List<String> supported() {
        return List.of(
                "2026.07.01-26.1.2",
                "2026.07.12-26.2",
                "2026.07.22-26.2",
                "2026.08.07-26.2",
                "2026.08.16-26.2",
                Git.version());
    }

    /** Connecting also checks every member of Minestom that any class of the client refers to. */
    @ParameterizedTest
    @MethodSource("supported")
    void aShardLoadsSavesFollowsAndGenerates(String release) throws Exception {
        assertThat(work(classPath(release), release)).isEqualTo("ok " + release);
    }

    @Test
    void anOlderReleaseIsRefusedByName() throws Exception {
        assertThat(connect(classPath("2026.01.08-1.21.11")))
                .contains("cannot run on Minestom 2026.01.08-1.21.11: it is too old. Use Minestom 2026.07.01 or later");
    }

    /** The other two are known to be going, so the client must not miss them. */
    @Test
    void aReleaseThatLacksAMethodIsRefusedByName() throws Exception {
        patch("instance/block/Block", without("fromStateId").andThen(without("registry")));
        patch("registry/RegistryKey", without("unsafeOf"));
        assertThat(connect(patched()))
                .contains("cannot run on Minestom " + Git.version() + ": it lacks Block.fromStateId(). ");
    }

    @Test
    void aReleaseWithOtherInternalsIsRefusedByName() throws Exception {
        patch("instance/DynamicChunk", without("entries"));
        assertThat(connect(patched())).contains("cannot run on Minestom " + Git.version(), "entries");
    }

    @Test
    void theServerRefusesAShardOfANewerGame() throws Exception {
        patch("MinecraftConstants", (type, element) -> {
            if (element instanceof FieldModel field && field.fieldName().equalsString("DATA_VERSION"))
                type.withField(
                        field.fieldName(),
                        field.fieldType(),
                        copy -> copy.with(field.flags()).with(ConstantValueAttribute.of(99_999)));
            else type.with(element);
        });
        assertThat(work(patched(), "newer")).contains("(DataVersion 99999) is newer than the server knows");
    }

    private static String work(String classPath, String world) throws Exception {
        try (Child shard = run(classPath, ReleaseShard.class, "127.0.0.1:" + server.port(), world)) {
            return shard.expect("(ok|error) .*").group();
        }
    }

    private static String connect(String classPath) throws Exception {
        try (Child probe = run(classPath, Probe.class)) {
            return probe.ask("127.0.0.1:" + server.port());
        }
    }

    private static Child run(String classPath, Class<?> main, String... arguments) throws IOException {
        return new Child(main.getName(), Child.java(List.of("-cp", classPath, main.getName()), arguments), Map.of());
    }

    /** Ours, with another Minestom and, for 26.1.2, that game's data. */
    private static String classPath(String release) {
        if (release.equals(Git.version())) return System.getProperty("java.class.path");
        return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
                .map(Path::of)
                .map(entry -> {
                    if (entry.endsWith("minestom-" + Git.version() + ".jar"))
                        return JARS.resolve("minestom-" + release + ".jar");
                    boolean data = entry.getFileName().toString().startsWith("data-");
                    return data && release.endsWith("-26.1.2") ? JARS.resolve("data-26.1.2-rv1.jar") : entry;
                })
                .map(Path::toString)
                .collect(Collectors.joining(File.pathSeparator));
    }

    private String patched() {
        return patches + File.pathSeparator + System.getProperty("java.class.path");
    }

    private void patch(String name, ClassTransform change) throws IOException {
        String file = "net/minestom/server/" + name + ".class";
        Files.createDirectories(patches.resolve(file).getParent());
        try (InputStream in = ClassLoader.getSystemResourceAsStream(file)) {
            ClassFile classes = ClassFile.of();
            Files.write(patches.resolve(file), classes.transformClass(classes.parse(in.readAllBytes()), change));
        }
    }

    private static ClassTransform without(String member) {
        return ClassTransform.dropping(element -> (element instanceof MethodModel method
                        && method.methodName().equalsString(member))
                || (element instanceof FieldModel field && field.fieldName().equalsString(member)));
    }
}
