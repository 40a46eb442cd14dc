package dev.chunkyard.example;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.chunkyard.cli.Main;
import dev.chunkyard.example.deploy.Checkout;
import dev.chunkyard.example.deploy.Programs;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.testkit.Authority;
import dev.chunkyard.testkit.PlainAnvil;
import dev.chunkyard.testkit.Ports;
import dev.chunkyard.testkit.ServerProcess;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.testkit.TestWorlds;
import java.io.File;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import net.minestom.server.MinecraftServer;
import net.minestom.server.network.packet.server.play.ChunkDataPacket;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Shards that Maven Shade and Gradle Shadow have packed with their defaults. */
class FatJarTest {
    private static final boolean HAS_GRADLE = Programs.isInstalled("gradle");

    @TempDir
    static Path shared;

    private static Path shade;
    /** The template's jar, or Shade's again where there is no Gradle. */
    private static Path shadow;

    private static ServerProcess tlsServer;
    private static Authority authority;

    @TempDir
    Path folder;

    private final Deque<Child> children = new ArrayDeque<>();

    @BeforeAll
    static void build() throws Exception {
        try (UserBuild build = new UserBuild(shared);
                ExecutorService beside = Executors.newSingleThreadExecutor()) {
            Future<Path> maven = beside.submit(build::shade);
            shadow = HAS_GRADLE ? build.template() : maven.get();
            shade = maven.get();
        }
        authority = new Authority(shared, "ours");
        Terrain.write(shared.resolve("data/worlds/flat"), 0, Terrain::flat);
        Authority.Identity identity = authority.issue("localhost");
        tlsServer = new ServerProcess(
                shared.resolve("data"),
                0,
                shared.resolve("server.log"),
                List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"),
                "--tls-certificate=" + identity.certificate(),
                "--tls-key=" + identity.key());
    }

    @AfterAll
    static void stopServer() {
        if (tlsServer != null) tlsServer.close();
    }

    @AfterEach
    void stop() {
        children.forEach(Child::kill);
    }

    @Test
    void shadesJarConnectsWithTls() throws Exception {
        assertLoadsWithTls(shade);
    }

    @Test
    void theTemplatesJarConnectsWithTlsAndGivesAPlayerItsArena() throws Exception {
        assumeTrue(HAS_GRADLE, "needs Gradle 9.1 or later on PATH");
        String server = "localhost:" + tlsServer.port(),
                trusted = authority.certificate().toString();
        String map = Checkout.ROOT.resolve("template/maps/arena.polar").toString();
        PrintWriter err = new PrintWriter(System.err, false, StandardCharsets.UTF_8);
        assertThat(Main.run(
                        new PrintWriter(Writer.nullWriter()),
                        err,
                        "import",
                        map,
                        "--name=arena",
                        "--server",
                        server,
                        "--ca-file",
                        trusted))
                .isZero();
        int port = Ports.free();
        keep(new Child(
                        "the template",
                        Child.java(List.of("-jar", shadow.toString())),
                        Map.of("CHUNKYARD_SERVER", server, "CHUNKYARD_CA_FILE", trusted, "SHARD_PORT", "" + port)))
                .expect("Join at .*");

        MinecraftServer.init();
        try (Visitor player = new Visitor(port, "player")) {
            var spawn = player.waitFor(ChunkDataPacket.class, packet -> packet.chunkX() == 0 && packet.chunkZ() == 0);
            assertThat(spawn.lightData().blockLight())
                    .as("the light of the map's lamps")
                    .isNotEmpty();
        }
        try (FileSystem jar = FileSystems.newFileSystem(shadow)) {
            assertThat(jar.getPath("dev/chunkyard/server")).doesNotExist();
        }
    }

    /** So it cannot matter whose file an order of dependencies lets win. */
    @Test
    void aJarNeedsNoneOfGrpcsServiceFiles() throws Exception {
        Path bare = Files.copy(shade, folder.resolve("bare.jar"));
        try (FileSystem jar = FileSystems.newFileSystem(bare)) {
            for (String service : List.of("LoadBalancerProvider", "NameResolverProvider", "ManagedChannelProvider"))
                Files.delete(jar.getPath("META-INF/services/io.grpc." + service));
        }
        assertLoadsWithTls(bare);
    }

    @Test
    void fromAFreshCloneTwoShardsShareAnImportedWorldAndFindTheirEditsAfterAKill() throws Exception {
        Optional<Path> real = TestWorlds.find("overworld-1.20.5");
        Path source = real.isPresent() ? real.get() : Terrain.write(folder.resolve("source"), 2, Terrain::hills);
        Set<ChunkPos> full = PlainAnvil.finished(source.resolve("region"), true).keySet();
        ChunkPos inner = full.stream()
                .filter(pos -> full.containsAll(pos.around(1)))
                .findFirst()
                .orElseThrow();
        String ground = at(inner, 0, -64), lamp = at(inner, 0, 250), beside = at(inner, 1, 250);
        cloneCheckout();
        assertThat(Checkout.text("README.md")).contains("./dev run serve", "./dev run import path/to/world --name");

        String address = serve();
        assertThat(dev("run", "import", source.toString(), "--name", "survival", "--server", address)
                        .waitFor())
                .isZero();
        Child a = shard(shade, address, "survival"), b = shard(shadow, address, "survival");
        for (Child shard : List.of(a, b))
            assertThat(shard.ask("get " + ground))
                    .startsWith(real.isPresent() ? "ok minecraft:bedrock" : "ok minecraft:stone");
        a.ask("set " + lamp + " glowstone");
        b.ask("set " + beside + " oak_fence");
        for (Child shard : List.of(a, b))
            await().atMost(Duration.ofMinutes(1)).untilAsserted(() -> assertSees(shard, lamp, beside));

        children.forEach(Child::kill);
        address = serve();
        for (Child shard : List.of(shard(shade, address, "survival"), shard(shadow, address, "survival")))
            assertSees(shard, lamp, beside);
    }

    private static void assertSees(Child shard, String lamp, String beside) throws Exception {
        assertThat(shard.ask("get " + lamp)).startsWith("ok minecraft:glowstone light=15");
        assertThat(shard.ask("get " + beside)).matches("ok minecraft:oak_fence\\S* light=14.*");
    }

    private void assertLoadsWithTls(Path jar) throws Exception {
        Child shard = shard(
                jar,
                "localhost:" + tlsServer.port(),
                "flat",
                authority.certificate().toString());
        assertThat(shard.ask("get 0 -1 0")).startsWith("ok minecraft:stone");
    }

    private static String at(ChunkPos chunk, int dx, int y) {
        return (chunk.x() * 16 + dx) + " " + y + " " + chunk.z() * 16;
    }

    /** The build that runs this test holds the checkout's own {@code target} folders. */
    private void cloneCheckout() throws IOException {
        Path clone = Files.createDirectory(folder.resolve("clone"));
        try (Stream<Path> modules = Files.list(Checkout.ROOT)) {
            for (Path module : modules.filter(path -> Files.exists(path.resolve("pom.xml")))
                    .toList()) {
                UserBuild.copy(module.resolve("pom.xml"), clone);
                UserBuild.copy(module.resolve("src"), clone);
            }
        }
        for (String file : List.of("dev", "pom.xml", ".mvn", "LICENSE"))
            UserBuild.copy(Checkout.ROOT.resolve(file), clone);
    }

    private String serve() throws Exception {
        return dev("run", "serve", "--port", "0", "--http-port", "0")
                .expect("Chunkyard is ready: grpc=(\\S+) .*", Duration.ofMinutes(10))
                .group(1);
    }

    private Child dev(String... arguments) throws IOException {
        List<String> command =
                Stream.concat(Stream.of("./dev"), Stream.of(arguments)).toList();
        return keep(new Child(
                "./dev",
                new ProcessBuilder(command).directory(folder.resolve("clone").toFile()),
                Map.of(
                        "JAVA_HOME",
                        System.getProperty("java.home"),
                        "CHUNKYARD_JAVA_CACHE",
                        "off",
                        "CHUNKYARD_JAVA_OPTS",
                        "-XX:TieredStopAtLevel=1")));
    }

    /** Runs {@link PackedShard} on a jar. The template's lacks only that class and its console. */
    private Child shard(Path jar, String... arguments) throws IOException {
        String path = String.join(File.pathSeparator, jar.toString(), "target/classes", "target/test-classes");
        return keep(new Child(
                jar.getFileName().toString(),
                Child.java(List.of("-cp", path, PackedShard.class.getName()), arguments),
                Map.of()));
    }

    private Child keep(Child child) {
        children.push(child);
        return child;
    }
}
