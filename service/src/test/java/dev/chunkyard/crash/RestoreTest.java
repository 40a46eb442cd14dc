package dev.chunkyard.crash;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.Iterables;
import dev.chunkyard.backup.BackupPolicy;
import dev.chunkyard.backup.line.Line;
import dev.chunkyard.backup.line.LineId;
import dev.chunkyard.backup.restore.Verification;
import dev.chunkyard.backup.store.BadLink;
import dev.chunkyard.backup.store.BadObjectException;
import dev.chunkyard.backup.store.Stored.Base;
import dev.chunkyard.backup.store.Stored.Manifest;
import dev.chunkyard.backup.store.Target;
import dev.chunkyard.backup.store.TestS3;
import dev.chunkyard.backup.store.Vault;
import dev.chunkyard.server.Restores;
import dev.chunkyard.testkit.TestWorlds;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Backups to a real S3 server, held to a model. {@code -Dchunkyard.backup.full=true} restores every moment, and runs longer. */
@ExtendWith(QuietLog.class)
class RestoreTest {
    @TempDir
    Path folder;

    private final String url = TestS3.newUrl();
    private Vault vault;
    private Protected server;

    @BeforeEach
    void open() throws IOException {
        vault = new Target(url, TestS3.ENDPOINT, null).open();
        server = new Protected(folder.resolve("data"), vault);
    }

    @AfterEach
    void close() throws IOException {
        server.close();
        vault.store().close();
    }

    @Test
    void anyMomentOfEveryKindOfCommandComesBackThroughBasesAndARestart() throws IOException {
        server.start(Protected.QUICK);
        server.awaitSafe();
        server.run(Workload.create("a"), Workload.batch("a"), Workload.batch("a"), Workload.batch("a"));
        server.run(Backups.workload().toArray(Step.Maker[]::new));
        server.awaitSafe();
        server.check(vault, null, null);
        server.close();
        server.start(policy(Duration.ofDays(1), 2));
        for (int i = 0; i < (Protected.FULL ? 8 : 2); i++) {
            server.run(
                    Workload.copy("a", "x"),
                    Workload.batch("a"),
                    Workload.batch("x"),
                    Workload.rename("x", "y" + i),
                    Workload.lamp("a"));
            server.awaitSafe();
        }
        server.close();
        assertThat(line().spans()).hasSize(1);
        assertThat(line().bases()).hasSizeGreaterThan(1);
        assertThat(Protected.listed(line()))
                .containsAll(
                        server.models.tailMap(line().spans().getFirst().from()).keySet())
                .hasSizeGreaterThan(Protected.FULL ? 50 : 20);
        for (Instant at : server.some(Protected.listed(line()), 4)) server.check(vault, null, at);
        assertThat(problems()).isEmpty();
    }

    @Test
    void anIdleServerAsksNothing() throws IOException {
        server.start(Protected.QUICK);
        server.awaitSafe();
        await().atMost(Protected.PATIENCE).until(() -> {
            double before = server.count("requests");
            for (int round = 0; round < 30; round++) server.awaitSafe();
            return server.count("requests") == before;
        });
    }

    @Test
    void anAbsentStoreLeavesAGapThatIsListedAndNeverRestoredAsSomethingOlder() throws IOException {
        server.start(new BackupPolicy(Duration.ofDays(1), Duration.ofMillis(10), Duration.ofDays(1), 4000));
        server.run(Workload.create("a"), Workload.batch("a"));
        server.awaitSafe();
        Instant before = server.now;
        server.failing = _ -> true;
        for (int i = 0; i < 30; i++) server.run(Workload.batch("a"));
        assertThat(server.lag()).isGreaterThanOrEqualTo(0.029);
        server.failing = call -> call.contains("/packs/");
        await().atMost(Protected.PATIENCE).until(() -> server.count("gaps") > 0);
        assertThatThrownBy(() -> Protected.find(vault, null, null)).hasMessageContaining("ends in a gap");
        server.failing = _ -> false;
        server.awaitSafe();
        assertThat(line().spans()).hasSize(2);
        assertThatThrownBy(() -> Protected.find(vault, null, before.plusMillis(5)))
                .hasMessageContaining("lies in a gap");
        server.check(vault, null, line().spans().getFirst().to());
        server.check(vault, null, null);
    }

    @Test
    void whatLiesBetweenTheLogAndABaseThatOvertookItIsAGapUntilItIsShipped() throws IOException {
        server.start(Protected.QUICK);
        server.awaitSafe();
        server.run(Workload.create("a"), Workload.batch("a"));
        server.awaitSafe();
        server.failing = call -> call.contains("/staged/");
        server.run(Backups.importing("a", "b"), Workload.batch("b"));
        Instant waiting = server.now;
        server.run(Workload.batch("a"));
        server.takeBase();
        assertThatThrownBy(() -> Protected.find(vault, null, waiting)).hasMessageContaining("lies in a gap");
        assertThat(line().spans()).hasSize(2);
        server.failing = _ -> false;
        server.awaitSafe();
        assertThat(line().spans()).hasSize(1);
        server.check(vault, null, waiting);
    }

    @Test
    void anImportThatAFullDiskDropsGetsABaseThoughNoCommandFollows() throws IOException {
        server.start(Protected.QUICK);
        server.awaitSafe();
        server.run(Workload.create("a"), Workload.batch("a"));
        server.awaitSafe();
        server.usableBytes = 500 << 20;
        server.failing = call -> call.contains("/staged/");
        server.run(Backups.importing("a", "b"));
        server.awaitSafe();
        assertThat(server.count("gaps")).isOne();
        server.check(vault, null, null);
    }

    @Test
    void anIdleServerFindsThatItsLineIsGoneAndBeginsAnother() throws IOException {
        server.start(Protected.QUICK);
        server.awaitSafe();
        server.run(Workload.create("a"));
        server.awaitSafe();
        List<String> all = new ArrayList<>(List.of(line().id().head()));
        for (LineId.Kind kind : LineId.Kind.values()) all.addAll(objects(kind));
        vault.store().delete(all);
        server.now = server.now.plus(Duration.ofMinutes(6));
        server.awaitSafe();
        server.close();
        server.check(vault, server.line, null);
    }

    @Test
    void anEndedLineNeverStandsInForWhatHasExpiredOfALaterOne() throws IOException {
        server.start(Protected.QUICK);
        server.awaitSafe();
        server.close();
        try (Protected later = new Protected(folder.resolve("later"), vault)) {
            later.now = server.now.plusSeconds(10);
            later.start(Protected.QUICK);
            later.awaitSafe();
            Instant expired = later.now;
            later.now = later.now.plusSeconds(10);
            later.takeBase();
            later.now = later.now.plus(Duration.ofDays(2));
            later.takeBase();
            later.close();
            assertThatThrownBy(() -> Protected.find(vault, null, expired)).hasMessageContaining("--line");
            assertThatThrownBy(() -> Protected.find(vault, later.line, expired)).hasMessageContaining("as old as");
        }
        assertThat(Protected.find(vault, null, server.now)
                        .getFirst()
                        .line()
                        .id()
                        .name())
                .isEqualTo(server.line);
    }

    /** The store sees a kill as the end of all calls. It comes at each kind of call in turn, over a link that is bad anyway. */
    @Test
    void everyListedMomentSurvivesABadLinkAndKillsInBasesAndRetention() throws IOException {
        List<String> deaths = List.of(
                "put .*/packs/.*",
                "put .*/bases/.*",
                "put .*/head",
                "delete .*/log/.*",
                "delete .*/bases/.*",
                "delete .*/packs/.*");
        try (BadLink link = new BadLink(1, 25)) {
            Vault bad = new Target(url, link.endpoint(), null).open();
            try (var _ = bad.store()) {
                server = new Protected(folder.resolve("data"), bad);
                BackupPolicy policy = policy(Duration.ofMillis(4), 2);
                server.start(policy);
                server.run(Workload.create("a"), Workload.batch("a"), Backups.importing("a", "b"));
                server.awaitSafe();
                for (int round = 0; round < deaths.size() * (Protected.FULL ? 4 : 1); round++) {
                    String death = deaths.get(round % deaths.size());
                    AtomicBoolean dead = new AtomicBoolean();
                    server.failing = call -> {
                        if (call.matches(death)) dead.set(true);
                        return dead.get();
                    };
                    await(death)
                            .atMost(Protected.PATIENCE)
                            .pollInSameThread()
                            .pollInterval(Duration.ofMillis(40))
                            .until(() -> {
                                server.run(Workload.batch("a"));
                                return dead.get();
                            });
                    server.close();
                    assertThat(problems()).as(death).isEmpty();
                    for (Instant at : server.some(Protected.listed(line()), 1)) server.checkListed(vault, line(), at);
                    server.failing = _ -> false;
                    server.start(policy);
                }
                server.awaitSafe();
                server.close();
            }
            assertThat(link.faults.get()).isPositive();
        }
        server.check(vault, null, null);
    }

    @Test
    void retentionKeepsWhatAKeptMomentNeedsAndNothingElse() throws IOException {
        server.start(policy(Duration.ofMillis(4), 1));
        server.run(Workload.create("a"), Workload.batch("a"), Backups.importing("a", "b"));
        for (int i = 0; i < 5; i++) {
            server.awaitSafe();
            server.run(Workload.batch("a"));
            await().atMost(Protected.PATIENCE)
                    .ignoreExceptions()
                    .until(() -> line().bases().getLast().getMillis() >= server.now.toEpochMilli() - 1);
        }
        assertThat(line().spans().getFirst().from())
                .isAfter(Life.CLOCK.instant().plusMillis(3));
        server.check(vault, null, server.now.minusMillis(4));
        Line expiring = line();
        LineId id = expiring.id();
        server.now = server.now.plusSeconds(1);
        await().atMost(Protected.PATIENCE).ignoreExceptions().untilAsserted(() -> {
            Base only = Iterables.getOnlyElement(line().bases());
            assertThat(objects(LineId.Kind.BASES)).containsExactly(id.manifest(only.getId()));
            assertThat(objects(LineId.Kind.STAGED)).isEmpty();
            assertThat(objects(LineId.Kind.LOG).getFirst()).isEqualTo(id.segment(only.getFirstSegment()));
            assertThat(objects(LineId.Kind.PACKS))
                    .hasSize(vault.read(id.manifest(only.getId()), Manifest.parser())
                            .getPacksCount());
        });
        assertThat(Verification.of(vault, expiring, (_, _, _, _) -> {}).problems())
                .as("what expires during a verification")
                .isEmpty();
        server.check(vault, null, null);
    }

    @Test
    void aMissingOrDamagedObjectIsNamedAndNeverGivesAnOlderWorld() throws IOException {
        server.start(Protected.QUICK);
        server.awaitSafe();
        server.run(Workload.create("a"), Workload.batch("a"), Backups.importing("a", "b"));
        server.awaitSafe();
        server.run(Workload.batch("b"));
        server.awaitSafe();
        server.close();
        List<String> needed = new ArrayList<>();
        for (LineId.Kind kind : LineId.Kind.values()) needed.addAll(objects(kind));
        assertThat(needed).hasSizeGreaterThan(6);
        for (String name : needed) {
            byte[] whole = vault.store().get(name);
            byte[] damaged = whole.clone();
            damaged[damaged.length / 2] ^= 1;
            for (boolean missing : List.of(true, false)) {
                if (missing) vault.store().delete(List.of(name));
                else vault.store().put(name, damaged);
                assertThat(problems()).anyMatch(problem -> problem.contains(name));
                assertThatThrownBy(() -> server.check(vault, null, null))
                        .isInstanceOf(BadObjectException.class)
                        .hasMessageContaining(name);
            }
            vault.store().put(name, whole);
        }
        server.check(vault, null, null);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aCopyBesideItsOriginalHarmsNeither(boolean restored) throws IOException {
        server.start(Protected.QUICK);
        server.run(Workload.create("a"), Workload.batch("a"));
        server.awaitSafe();
        server.close();
        Path data = folder.resolve("copy");
        if (restored) Restores.of((_, _, _, _) -> {}).all(Protected.find(vault, null, null), data);
        else TestWorlds.copy(folder.resolve("data"), data);
        try (Protected copy = new Protected(data, vault)) {
            copy.model = server.model;
            copy.now = server.now;
            copy.random.setSeed(2);
            BackupPolicy hasty = policy(Duration.ofMillis(1), 1);
            server.start(hasty);
            server.awaitSafe();
            copy.start(hasty);
            for (int i = 0; i < 3; i++) {
                for (Protected each : List.of(copy, server)) each.run(Workload.batch("a"));
                for (Protected each : List.of(copy, server)) each.awaitSafe();
            }
            copy.close();
            server.close();
            List<LineId> lines = LineId.all(vault.store());
            assertThat(lines).hasSize(2);
            assertThatThrownBy(() -> Protected.find(vault, null, null)).hasMessageContaining("--line");
            server.check(vault, server.line, null);
            copy.check(vault, copy.line, null);
            assertThat(problems()).isEmpty();
        }
    }

    @Test
    void aWorldThatWasPutThereByHandCountsAsLagUntilItHasABase() throws IOException {
        server.start(Protected.QUICK);
        server.awaitSafe();
        Path regions = Files.createDirectories(folder.resolve("data/worlds/a/region"));
        for (var file : Workload.regionFiles(Workload.START.worlds().get("a")).entrySet())
            Files.write(regions.resolve(file.getKey()), file.getValue());
        server.model = Workload.START;
        server.failing = call -> call.contains("/packs/");
        server.run(Workload.batch("a"));
        server.now = server.now.plusMillis(1);
        double failures = server.count("failures");
        await().atMost(Protected.PATIENCE).until(() -> server.count("failures") > failures + 2);
        assertThat(server.lag()).as("until a base has the world").isPositive();
        server.failing = _ -> false;
        server.awaitSafe();
        server.check(vault, null, null);
    }

    private static BackupPolicy policy(Duration keep, int baseMillis) {
        return new BackupPolicy(keep, Duration.ofMillis(10), Duration.ofMillis(baseMillis), 1 << 20);
    }

    private Line line() throws IOException {
        return Iterables.getOnlyElement(Line.all(vault, null));
    }

    private List<String> objects(LineId.Kind kind) throws IOException {
        return List.copyOf(
                line().id().list(vault.store(), kind, 0, Long.MAX_VALUE).keySet());
    }

    private List<String> problems() throws IOException {
        List<String> problems = new ArrayList<>();
        for (Line line : Line.all(vault, null))
            problems.addAll(Verification.of(vault, line, (_, _, _, _) -> {}).problems());
        return problems;
    }
}
